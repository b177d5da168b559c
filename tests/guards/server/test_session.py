"""A session uses much of one check in the next. Its verdict is still that of a new session."""

import threading

import pytest

from guards.gate import engine
from guards.project import parsers
from guards.server.documents import Document, Drafts, Language
from guards.server.session import Editor, Session
from tests.guards.surface.projects import POLICY, write

CORE = "import lib\ndef f():\n    return lib.g()\n"
LIB = "import far\ndef g():\n    return input(), far.h()\n"
FAR = "def h():\n    return input()\n"
FILES = {"authority-guard.toml": POLICY, "core.py": CORE, "lib.py": LIB, "far.py": FAR, "other.py": ""}


class Typist:
    """Its editor reports no change to the disk."""

    def __init__(self, root):
        self.root = write(root.resolve(), FILES)
        self.session = Session(None, engine.Options())
        self.documents = {}
        for version in range(3):  # by when all is warm
            self.type("other.py", f"# {version}\n")

    def type(self, name, text):
        path = self.root / name
        known = self.documents.pop(str(path), Document(path.as_uri(), path, text, 0, Language.PYTHON))
        self.documents[str(path)] = known.edited(text, known.version + 1)
        return self.shown(self.session)

    def shown(self, session):
        verdict = session.verdict(Editor(dict(self.documents), (self.root,), "utf-16", 0))
        assert not verdict.warnings
        return verdict.diagnostics.get((self.root / "core.py").as_uri(), [])

    def fresh(self):
        return self.shown(Session(None, engine.Options(cache=False)))


@pytest.fixture
def typist(tmp_path):
    return Typist(tmp_path)


def test_a_diagnostic_that_an_edit_does_not_touch_is_made_once(typist):
    (before,), (after,) = typist.type("other.py", "a = 1\n"), typist.type("other.py", "a = 2\n")
    assert after is before


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("far.py", FAR.replace("input()", "input()  # this changes a range, and not the finding")),
        ("lib.py", f"\n{LIB}"),
        ("core.py", CORE.replace("lib.g()", "0")),
        ("authority-guard.toml", f'{POLICY}allow = ["console"]\n'),
    ],
)
def test_the_next_edit_catches_up_with_the_disk(typist, name, text):
    before = typist.type("other.py", "a = 1\n")
    write(typist.root, {name: text})
    assert before != typist.type("other.py", "a = 2\n") == typist.fresh()


def test_a_diagnostic_follows_its_finding_though_its_files_are_the_same(typist):
    write(typist.root, {"core.py": "import lib\ndef f():\n    return lib.T[0]\n", "lib.py": "T = [0]\n"})
    for writer in ("one", "two"):
        (found,) = typist.type("other.py", f"import lib\ndef {writer}(): lib.T.clear()\n")
        assert f"other.{writer}" in found.message


def test_a_diagnostic_moves_with_text_that_does_not_parse(typist):
    (before,), (after,) = typist.type("core.py", CORE), typist.type("core.py", f"(\n{CORE}")
    assert after.range.start.line == before.range.start.line + 1


def test_an_edit_is_parsed_once_and_stands_for_no_other_file(typist, monkeypatch):
    parsed, parse = [], parsers._Worker.parse
    monkeypatch.setattr(parsers._Worker, "parse", lambda self, data: parsed.append(data) or parse(self, data))
    typist.type("far.py", FAR)
    write(typist.root, {"lib.py": f"\n{LIB}"})
    typed = "def h():\n    return open('a')\n"
    shown = typist.type("far.py", typed)
    assert parsed.count(typed.encode()) == 1
    assert shown == typist.fresh()


def test_parses_that_nothing_waits_for_do_not_pile_up(tmp_path, monkeypatch):
    drafts, released, begun = Drafts(), threading.Event(), []
    monkeypatch.setattr(parsers.Parsers, "_parse", lambda self, data: released.wait() and b"facts")
    document = Document("uri", tmp_path / "a.py", "a = 0\n", 0, Language.PYTHON)
    for version in range(4):
        drafts.sources({document.file: document.edited(f"a = {version}\n", version)})
        begun.append(drafts.begun is not None)
    released.set()
    assert begun == [False, True, False, False]
