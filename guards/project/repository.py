"""Where a policy lies in its git repository."""

from pathlib import Path


def repository_root(directory: Path) -> Path | None:
    """The top of the work tree that holds `directory`. Needs no git: a CI image may have none."""
    return next((above for above in (directory, *directory.parents) if (above / ".git").exists()), None)
