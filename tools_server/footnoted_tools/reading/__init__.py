"""Bytes to text, and text to blocks, passages and sentences with offsets."""
