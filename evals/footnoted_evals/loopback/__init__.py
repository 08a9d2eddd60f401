"""Stand-ins on loopback, behind real HTTP: a web with search, and a language model."""
