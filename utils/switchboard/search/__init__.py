"""Web search, the search agent, chunking and retrieval."""
