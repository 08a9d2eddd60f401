"""Web search: one file a provider, behind one protocol."""
