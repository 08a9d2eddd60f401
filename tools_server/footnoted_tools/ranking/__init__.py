"""Search terms, and what ranks by them or by meaning: BM25, embeddings, the reranker and boosted trees."""
