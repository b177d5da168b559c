"""Small repositories, and edits to them."""

import json
from textwrap import dedent

from tests.guards.surface.projects import commit, git, write

OWN = "authority-guard.toml"


def edit(root, changes):
    """For each path: new text, `+text` to append, pairs to replace, `->path` to move it, or None."""
    for path, change in changes.items():
        file = root / path
        if change is None:
            file.unlink()
        elif isinstance(change, tuple):
            text = file.read_text()
            for old, new in zip(change[::2], change[1::2], strict=True):
                assert old in text, (path, old)
                text = text.replace(old, new, 1)
            file.write_text(text)
        elif change.startswith("->"):
            (root / change[2:]).parent.mkdir(parents=True, exist_ok=True)
            file.rename(root / change[2:])
        elif change.startswith("+"):
            file.write_text(file.read_text() + dedent(change[1:]) + "\n")
        else:
            write(root, {path: change})


def branch(root, files):
    """Commits the files on `main`, and starts a branch."""
    commit(root, files)
    git(root, "switch", "-qc", "change")
    return root


def judged(cli, *arguments):
    """Each finding of `check --base main`, as its rule and its message."""
    status, out, err = cli("check", "--base", "main", "--format", "json", *arguments)
    assert status != 2, err
    found = [f"{each['rule']}: {each['message']}" for each in json.loads(out)["findings"]]
    assert status == bool(found)
    return found


def assert_finds(found, expected):
    """Each finding is expected by a piece of its text, and each piece is found."""
    assert all(any(piece in each for piece in expected) for each in found), found
    assert all(any(piece in each for each in found) for piece in expected), found
