"""The checked project as modules: which files there are, and the facts of those that are needed."""
