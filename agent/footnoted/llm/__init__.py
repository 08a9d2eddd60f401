"""The Pydantic-AI agents. Importing this takes seconds, so it is imported only when a model is set."""
