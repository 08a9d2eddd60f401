"""Source packs: the pages on one query, what each of them states, and where they agree."""
