"""A small deterministic kernel."""
