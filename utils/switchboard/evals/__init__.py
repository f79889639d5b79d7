"""Cases, scorers and experiments for any LangGraph graph."""
