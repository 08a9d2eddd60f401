"""What the benchmarks of whole processes share. Their commands are in evals/scripts."""
