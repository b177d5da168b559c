"""A run reads `Checkout.unsaved` in place of the disk."""

from guards.gate import engine, verdict
from guards.policy.checkout import Checkout
from guards.policy.reading import require_policy
from tests.guards.surface.projects import LEAKY, POLICY, write

PURE = b"def today():\n    return 0\n"


def found(root, unsaved):
    checkout = Checkout(unsaved={str(root.resolve() / name): data for name, data in unsaved.items()})
    report = verdict.run(require_policy(root, checkout), options=engine.Options())
    assert not report.errors
    return [(each.path, each.rule) for each in report.findings]


def test_unsaved_text_is_read_and_leaves_no_trace_in_the_cache(tmp_path):
    write(tmp_path, LEAKY)
    assert found(tmp_path, {"dates.py": PURE}) == []
    assert found(tmp_path, {}) == [("core.py", "time")]


def test_unsaved_text_is_read_through_a_link(tmp_path):
    write(tmp_path, LEAKY)
    (tmp_path / "dates.py").rename(tmp_path / "real.py")
    (tmp_path / "dates.py").symlink_to("real.py")
    assert found(tmp_path, {"real.py": PURE}) == []


def test_a_file_that_was_never_saved_is_checked(tmp_path):
    write(tmp_path, {"authority-guard.toml": POLICY, "core/__init__.py": "A = 1\n"})
    assert found(tmp_path, {"core/new.py": LEAKY["dates.py"].encode()}) == [("core/new.py", "time")]
