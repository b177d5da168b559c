"""From a file's bytes to its syntax tree and its waiver comments. Only this layer knows libcst."""
