"""Measures Footnoted: suites, scores, judges and benchmarks, and a web and a model on loopback to run against."""
