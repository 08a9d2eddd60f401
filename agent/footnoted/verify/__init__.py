"""`research verify`: audits a report from any tool, or a bundle from this one."""
