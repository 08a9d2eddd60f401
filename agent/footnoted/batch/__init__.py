"""Many topics in one go: here, or on other machines."""
