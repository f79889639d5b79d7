"""Drawings, charts and widgets for notebooks."""
