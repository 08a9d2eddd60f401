"""Looking after the data folder: what it holds, and what may go."""
