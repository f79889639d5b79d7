"""The command line and the lab machinery."""
