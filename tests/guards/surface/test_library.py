import os
import sys

import pytest
from importlinter.application.use_cases import lint_imports

import guards
from tests.guards.surface.projects import CLEAN, LEAKY, run, write


def test_check_returns_the_report_and_leaves_the_process_alone(tmp_path, capfd):
    write(tmp_path, {**LEAKY, "below/notes.txt": ""})
    before = (os.getcwd(), list(sys.path), sorted(tmp_path.rglob("*")))
    report = guards.check(str(tmp_path / "below"), cache=False)
    assert (os.getcwd(), sys.path, sorted(tmp_path.rglob("*"))) == before
    assert capfd.readouterr() == ("", "")
    assert isinstance(report, guards.Report)
    assert not report.ok
    assert [(found.rule, found.path, found.line) for found in report.findings] == [("time", "core.py", 5)]


FORKING_HOST = """
import gc, guards, os, sys
gc.unfreeze()
guards.assert_clean(cache=False)
if os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
os.closerange(3, 64)
logs = [open(f"log{n}", "w") for n in range(8)]
guards.assert_clean(cache=False)
print(sum(os.path.samestat(os.fstat(log.fileno()), os.stat(log.name)) for log in logs), gc.get_freeze_count())
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
def test_a_forked_host_keeps_its_files_and_none_of_its_objects_is_frozen(tmp_path):
    assert run(sys.executable, "-c", FORKING_HOST, cwd=write(tmp_path, CLEAN))[:2] == (0, "8 0\n")


def test_check_applies_the_baseline(cli, tmp_path):
    write(tmp_path, LEAKY)
    cli("baseline")
    assert guards.check(tmp_path).checked.baselined == 1
    guards.assert_clean(tmp_path)


def test_a_missing_or_bad_policy_raises(tmp_path):
    with pytest.raises(guards.PolicyError, match="no policy"):
        guards.assert_clean(tmp_path)
    with pytest.raises(guards.PolicyError, match="has no scope"):
        guards.check(write(tmp_path, {**CLEAN, "authority-guard.toml": ""}))


def test_assert_clean_leads_with_the_verdict_and_hides_its_frame(tmp_path):
    with pytest.raises(AssertionError) as failure:
        guards.assert_clean(write(tmp_path, LEAKY))
    verdict, _, headline, *_ = str(failure.value).splitlines()
    assert verdict.startswith("1 finding (1 time)")
    assert headline.startswith("core.py:5:12: time: ")
    assert [entry.path.name for entry in failure.traceback.filter(failure)] == ["test_library.py"]


def test_assert_clean_fails_on_a_file_that_it_could_not_check(tmp_path):
    with pytest.raises(AssertionError, match=r"error: core\.py:1: "):
        guards.assert_clean(write(tmp_path, {**CLEAN, "core.py": "def ("}))


def test_the_public_names():
    assert [getattr(guards, name).__name__ for name in guards.__all__] == guards.__all__
    assert set(guards.__all__) <= set(dir(guards))
    assert not hasattr(guards, "chek")


@pytest.fixture
def lint(tmp_path, monkeypatch, capsys):
    """Runs import-linter itself on a package whose `core` reaches the clock."""
    import importlinter.api  # noqa: F401 (it configures import-linter)

    source = "import time\n\n\ndef stamp(styles, bold):\n    return styles[bold], time.time()\n"
    monkeypatch.chdir(write(tmp_path, {"linted/__init__.py": "", "linted/core.py": source}))
    monkeypatch.syspath_prepend(tmp_path)

    def call(options):
        configuration = (
            "[importlinter]\nroot_package = linted\n"
            "contract_types =\n  authority: guards.import_linter.AuthorityContract\n"
            f"[importlinter:contract:pure]\nname = Pure\ntype = authority\n{options}"
        )
        write(tmp_path, {".importlinter": configuration})
        return lint_imports(cache_dir=None, no_logo=True), " ".join(capsys.readouterr().out.split())

    return call


def test_the_contract_type_with_its_own_scope(lint):
    kept, out = lint("modules = linted.core")
    assert not kept
    assert "linted/core.py:5:26: time:" in out
    assert "styles[bold]" in out
    assert lint("modules = linted.core\nallow = time")[0]
    for options, problem in [("modules = linted.cor", "did you mean"), ("allow = time", "modules: Required")]:
        kept, out = lint(options)
        assert (kept, problem in out) == (False, True)


def test_the_contract_type_with_the_project_s_policy(lint, cli, tmp_path):
    assert not lint("")[0]
    write(
        tmp_path, {"authority-guard.toml": 'contracts = ".importlinter"\n[[scope]]\nmodules = ["linted"]\n'}
    )
    assert "time.time" in lint("")[1]
    assert cli("baseline").status == 0
    assert lint("")[0]
