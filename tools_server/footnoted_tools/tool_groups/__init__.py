"""The definitions of the MCP tools, a file for each group. They are thin: the work is done by `Services`."""
