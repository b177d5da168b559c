"""The language server.

`protocol` speaks to the editor, and never waits for the engine. It hands the open documents to the `session`,
which runs on a thread of its own. For each state of them, that runs the same gate as `check` does, with the
documents as unsaved text. So it keeps nothing that could drift from a fresh check, but for the last version
of each document that parsed, and the list of the policies below the workspace.
"""
