"""Reports as text. A module for each format; each returns a string and prints nothing."""
