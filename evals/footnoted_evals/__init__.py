"""Measures Footnoted: a web and a model on loopback to run it against."""
