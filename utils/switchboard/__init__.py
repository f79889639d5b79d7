"""Switchboard: the package behind the course. Each lesson imports from here what earlier ones taught."""
