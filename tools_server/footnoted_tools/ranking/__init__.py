"""Search terms and BM25."""
