"""Shows that named code cannot reach ambient authority."""
