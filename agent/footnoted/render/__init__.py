"""Briefs as text for readers. Citations get their numbers here and nowhere else."""
