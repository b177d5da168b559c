"""The policy: its model, its file, and the words that every layer shares to speak of it."""
