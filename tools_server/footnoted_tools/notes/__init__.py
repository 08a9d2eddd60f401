"""The user's folders of notes, and their index."""
