"""`research doctor`: tries what a run needs, and says how to fix what does not work."""
