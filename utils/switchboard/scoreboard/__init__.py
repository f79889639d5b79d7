"""Where evaluation meets the course's own systems: their suites, scorers and the bench."""
