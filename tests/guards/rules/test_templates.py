"""A computed name reaches the methods that fit what the source spells out of it, and no others."""

import pytest

from guards.reach import scale
from tests.guards.rules.harness import check, rules

NAMES = {
    "an f-string": 'return getattr(OWNER, f"visit_{kind}")(source)',
    "a sum": 'return getattr(OWNER, "visit_" + kind.lower())(source)',
    "a percent sign": 'return getattr(OWNER, "visit_%s" % kind)(source)',
    "format": 'return getattr(OWNER, "visit_{}".format(kind))(source)',
    "the middle": 'return getattr(OWNER, f"{kind}t_{kind}")(source)',
    "a local": 'name = "visit_" + kind; method = getattr(OWNER, name, None); return method(source)',
}
OWNERS = ["Printer()", "self.printer", "self.a.a.a.a.a.printer"]
LIBRARY = """
import random
class Printer:
    def visit_name(self, source): return source.open()
    def shuffle(self, source): return random.random()
class Walker:
    def __init__(self): self.printer, self.a = Printer(), self
    def walk(self, kind, source): BODY
"""
CALL = (
    'from pathlib import Path\nfrom util.v import Walker\ndef f(kind): return Walker().walk(kind, Path("a"))'
)
IMPORT = '\nfrom pathlib import Path\nWalker().walk("name".lower(), Path("a"))'


def found(root, body, *, on_import=False):
    library = LIBRARY.replace("BODY", body)
    files = {"core/rules.py": CALL, "util/v.py": library}
    if on_import:
        files = {"core/rules.py": "import util.v", "util/v.py": library + IMPORT}
    return set(rules(check(root, files)))


@pytest.mark.parametrize("on_import", [False, True])
@pytest.mark.parametrize("owner", OWNERS)
@pytest.mark.parametrize("spelling", NAMES)
def test_only_the_methods_that_fit_are_reached(tmp_path, spelling, owner, on_import):
    assert found(tmp_path, NAMES[spelling].replace("OWNER", owner), on_import=on_import) == {"filesystem"}


@pytest.mark.parametrize(
    "lines",
    [
        ["name = kind"],
        ['name = "visit_" + kind', "if source: name = kind"],
        ['name = "visit_" + kind', "name = name[6:]"],
        ['name = "%.0s" % "visit_" + kind'],
        [
            'name = "visit_" + kind',
            "for _ in kind:",
            "    getattr(self.printer, name)(source)",
            "    name = kind",
            "return",
        ],
        ['name = "visit_" + kind', "def rename():", "    nonlocal name", "    name = kind", "rename()"],
        [
            'name = "visit_" + kind',
            "run = lambda: getattr(self.printer, name)(source)",
            "name = kind",
            "return run()",
        ],
    ],
)
def test_a_name_that_may_be_another_reaches_them_all(tmp_path, lines):
    body = "".join(f"\n        {each}" for each in (*lines, "getattr(self.printer, name)(source)"))
    assert found(tmp_path, body) == {"filesystem", "random"}


@pytest.mark.parametrize("on_import", [False, True])
@pytest.mark.parametrize("owner", [*OWNERS, "getattr(self, kind).printer"])
def test_a_name_that_is_all_computed_reaches_them_all(tmp_path, owner, on_import):
    body = f"getattr({owner}, kind)(source)"
    assert found(tmp_path, body, on_import=on_import) == {"filesystem", "random"}


@pytest.mark.parametrize("on_import", [False, True])
def test_a_name_that_no_method_fits_reaches_the_fallback(tmp_path, on_import):
    body = 'getattr(self, "on_" + kind)()\n    def __getattr__(self, name): return random.random()'
    assert found(tmp_path, body, on_import=on_import) == {"random"}


@pytest.mark.parametrize(
    ("cap", "owner", "on_import"),
    [("MOST_WHILE_SMALL", "self.a.a.a.a.a.printer", False), ("MOST_BEFORE_HUGE", "self.printer", True)],
)
def test_a_large_graph_follows_only_a_name_that_is_partly_spelt_out(
    tmp_path, monkeypatch, cap, owner, on_import
):
    monkeypatch.setattr(scale, cap, 0)
    assert found(tmp_path, f'getattr({owner}, "visit_" + kind)(source)', on_import=on_import) == {
        "filesystem"
    }
    assert found(tmp_path, f"getattr({owner}, kind)(source)", on_import=on_import) == set()
