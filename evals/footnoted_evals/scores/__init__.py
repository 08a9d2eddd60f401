"""What is measured of one run."""
