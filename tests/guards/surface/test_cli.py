import json
import os
import subprocess
import sys

import pytest

from guards.cli.arguments import parser
from guards.gate import engine
from tests.guards.surface.projects import CHECKOUT, CLEAN, LEAKY, POLICY, environment, run, script, write

FORMATS = ["text", "json", "sarif", "github", "gitlab"]
BROKEN = {**LEAKY, "dates.py": "def today(:\n"}


@pytest.mark.parametrize("name", FORMATS)
def test_the_status_is_the_same_in_every_format(cli, tmp_path, name):
    for status, files in enumerate([CLEAN, LEAKY, BROKEN]):
        write(tmp_path, files)
        found = cli("check", "--format", name)
        assert found.status == status
        assert found.err.startswith("error: dates.py:1: ") if files is BROKEN else found.err == ""
        assert "\x1b" not in found.out
        if name in ("json", "sarif", "gitlab"):
            assert ("dates.py" in str(json.loads(found.out))) == (
                files is BROKEN or (status and name != "gitlab")
            )


def test_a_clean_run_says_what_it_covered(cli, tmp_path):
    write(tmp_path, CLEAN)
    assert cli("check").out == "Clean: checked 1 module and 1 symbol.\n"


def test_a_statement_with_no_name_is_not_offered_for_a_misspelt_one(cli, tmp_path):
    write(tmp_path, {"core.py": "len([])", "authority-guard.toml": f'trusted = ["core.zip"]\n{POLICY}'})
    err = cli("check").err
    assert "'core.zip' matches nothing" in err
    assert "'core.'" not in err


def test_faults_in_the_file_and_in_its_names_come_in_one_run(cli, tmp_path):
    write(tmp_path, {**CLEAN, "authority-guard.toml": f"folow = []\n{POLICY.replace('core', 'cor')}"})
    status, out, err = cli("check", "--format", "json")
    assert (status, out) == (2, "")
    assert "did you mean 'follow'" in err
    assert "did you mean 'core'" in err


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ([], "required: COMMAND"),
        (["check"], "`authority-guard init` writes one"),
        (["check", "missing"], "missing: no such file"),
        (["check", "--config", "missing.toml"], "missing.toml: cannot be read"),
        (["check", "--jobs", "0"], "above zero"),
        (["check", "--format", "html"], "invalid choice"),
        (["check", "."], "error: "),
        (["audit"], "error: "),
        (["init"], "error: "),
        (["why", "nothing.here"], "nothing.here"),
        (["explain", "tiem"], "did you mean 'time'?"),
    ],
    ids=str,
)
def test_bad_input_cannot_be_checked(cli, arguments, problem):
    status, out, err = cli(*arguments)
    assert (status, out) == (2, "")
    assert problem in err
    assert "This is a bug" not in err


def test_the_policy_is_found_from_the_paths_or_given(cli, tmp_path):
    write(tmp_path / "a", LEAKY)
    write(tmp_path / "b", CLEAN)
    expected = cli("check", "a/core.py")
    assert expected.out.startswith("core.py:5:12: time: ")
    assert cli("check", "--config", "a/authority-guard.toml") == expected
    assert cli("--config", "a/authority-guard.toml", "check", "--no-cache", "--jobs", "1") == expected
    assert "not under one policy" in cli("check", "a", "b").err


def test_with_no_policy_the_paths_are_the_scope(cli, tmp_path):
    write(
        tmp_path,
        {"shop/__init__.py": "", "shop/pure.py": CLEAN["core.py"], "shop/dates.py": LEAKY["dates.py"]},
    )
    assert cli("check", "shop/pure.py").status == 0
    (found,) = json.loads(cli("check", "shop", "--format", "json").out)["findings"]
    assert (found["symbol"], found["path"]) == ("shop.dates.today", "shop/dates.py")


@pytest.mark.parametrize("name", ["sarif", "github", "gitlab"])
def test_hosts_get_paths_from_the_top_of_the_repository(cli, tmp_path, monkeypatch, name):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(write(tmp_path / "services/shop", LEAKY))
    out = cli("check", "--format", name).out
    assert "=services/shop/core.py," in out or '"services/shop/core.py"' in out


def test_audit_needs_no_policy_and_passes_whatever_it_finds(cli, tmp_path):
    write(tmp_path, {"core.py": LEAKY["core.py"], "dates.py": LEAKY["dates.py"], "pure.py": CLEAN["core.py"]})
    status, out, _ = cli("audit", ".")
    assert (status, out.splitlines()[:3]) == (0, ["core   time", "dates  time", "pure   clean"])
    document = json.loads(cli("audit", "--format", "json").out)
    assert [found["symbol"] for found in document["findings"]] == ["dates.today"]
    assert [step["symbol"] for step in document["modules"][0]["reaches"][0]["chain"]] == [
        "core.stamp",
        "dates.today",
        "time.time",
    ]
    assert "return time.time()" in cli("audit", "--format", "html").out
    write(tmp_path, {"pure.py": "def ("})
    status, out, _ = cli("audit")
    assert (status, "pure   not checked" in out) == (2, True)


def test_why(cli, tmp_path):
    write(tmp_path, {**LEAKY, "pure.py": CLEAN["core.py"]})
    status, out, _ = cli("why", "core.stamp")
    assert (status, out.splitlines()[0]) == (0, "time: core.stamp reaches the clock")
    assert "dates.py:5" in out
    assert (
        json.loads(cli("why", "core.stamp", "--format", "json").out)["reaches"][0]["authority"] == "time.time"
    )
    assert cli("why", "pure.double") == (0, "pure.double reaches no authority.\n", "")


def test_version(cli):
    status, out, _ = cli("--version")
    assert (status, out.split()[0], out.split()[1][0].isdigit()) == (0, "authority-guard", True)


@pytest.mark.parametrize(
    ("stop", "status", "message"),
    [(RecursionError("deep"), 2, "RecursionError: deep"), (KeyboardInterrupt(), 130, "interrupted")],
)
def test_a_crash_or_an_interrupt_is_no_verdict(cli, tmp_path, monkeypatch, stop, status, message):
    def fail(*_):
        raise stop

    write(tmp_path, CLEAN)
    monkeypatch.setattr(engine, "check", fail)
    found = cli("check")
    assert (found.status, found.out) == (status, "")
    assert message in found.err
    assert "Traceback" not in found.err


def test_a_closed_pipe_keeps_the_verdict_and_a_full_disk_does_not(cli, tmp_path):
    def check_into(stdout):
        command = [script("authority-guard"), "check"]
        done = subprocess.run(command, cwd=tmp_path, stdout=stdout, stderr=subprocess.PIPE, text=True)
        return done.returncode, done.stderr

    write(tmp_path, LEAKY)
    cli("check")
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as closed:
        assert check_into(closed) == (1, "")
    if os.path.exists("/dev/full"):
        with open("/dev/full", "w") as full:
            assert check_into(full) == (2, "error: [Errno 28] No space left on device\n")


def test_a_terminal_that_is_not_utf_8(cli, tmp_path):
    write(tmp_path, {**CLEAN, "core.py": "def say():\n    print('\u20ac')\n"})
    cli("check")
    status, out, err = run(script("authority-guard"), "check", cwd=tmp_path, PYTHONIOENCODING="ascii")
    assert (status, err) == (1, "")
    assert r"print('\u20ac')" in out


def test_the_module_imports_nothing_of_the_project(tmp_path):
    names = ("random", "argparse", "json", "tomllib", "dataclasses", "hashlib", "libcst", "pickle")
    write(tmp_path, {**CLEAN, **{f"{name}.py": f"raise SystemExit('ran {name}')\n" for name in names}})
    status, out, err = run(sys.executable, "-m", "guards", "check", cwd=tmp_path)
    assert (status, out.startswith("Clean"), err) == (0, True, "")


def test_a_run_with_nothing_changed_loads_no_heavy_library(cli, tmp_path):
    write(tmp_path, LEAKY)
    cli("check")
    status, _, err = run(script("authority-guard"), "check", cwd=tmp_path, PYTHONPROFILEIMPORTTIME="1")
    loaded = {line.rpartition("|")[2].strip() for line in err.splitlines()}
    assert (status, "guards.gate" in loaded) == (1, True)
    assert not loaded & {"libcst", "importlinter", "rich", "tomlkit", "importlib.metadata", "guards.history"}


def on_a_terminal(root, **variables):
    pty = pytest.importorskip("pty")
    screen, device = pty.openpty()
    command = [script("authority-guard"), "check"]
    with subprocess.Popen(command, cwd=root, env=environment(**variables), stdout=device, stderr=device):
        os.close(device)
        shown = b""
        while b"symbol" not in shown:
            shown += os.read(screen, 65536)
    os.close(screen)
    return shown.decode()


def test_a_terminal_gets_colour_and_a_bar_unless_it_declines(tmp_path):
    write(
        tmp_path, {"authority-guard.toml": POLICY, **{f"core/m{n}.py": f"def f{n}(): ..." for n in range(30)}}
    )
    shown = on_a_terminal(tmp_path, TERM="xterm")
    assert "30/30" in shown
    assert "\x1b[32mClean:" in shown
    assert "\x1b" not in on_a_terminal(tmp_path, TERM="xterm", NO_COLOR="1")
    assert "\x1b" not in on_a_terminal(tmp_path, TERM="dumb")


def test_the_manual_names_every_command_and_flag():
    page = (CHECKOUT / "docs/commands.md").read_text(encoding="utf-8")
    (commands,) = (action.choices for action in parser()._actions if action.dest == "command")
    flags = {flag for sub in commands.values() for action in sub._actions for flag in action.option_strings}
    assert [name for name in (*commands, *flags - {"-h"}) if f"`{name}" not in page] == []


def test_only_the_parsers_import_libcst(tmp_path):
    """It would add a tenth to the time of a check after an edit."""
    program = "import sys, guards.gate.analysis; print('libcst' in sys.modules)"
    assert run(sys.executable, "-c", program, cwd=tmp_path).out == "False\n"
