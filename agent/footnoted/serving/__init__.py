"""How clients reach the MCP server: stdio, HTTP, and the entries for editors' config files."""
