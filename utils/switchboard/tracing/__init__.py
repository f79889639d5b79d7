"""Traces of graph runs: collecting, storing and exporting them."""
