"""The reader's corrections: how they are named, stored, applied to later runs and exported."""
