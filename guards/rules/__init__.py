"""Turns the linked project into findings."""
