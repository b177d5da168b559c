"""`fix`, from the command line."""

import errno
import json
import os
import re
from pathlib import Path

import pytest

from guards.cli import fixing
from tests.guards.surface.conftest import cli  # noqa: F401
from tests.guards.surface.projects import POLICY, run, write

# ruff: noqa: F811, RUF001

LABEL = 'def label(names):\n    return ",".join(set(names))\n'
SORTED = LABEL.replace("set(names)", "sorted(set(names))")


def cases(*dropped):
    """The project of `cases.txt`, without the text inside these pairs of marks."""
    text = Path(__file__).with_name("cases.txt").read_text(encoding="utf-8")
    for start, end in dropped:
        text = re.sub(f"{start}.*?{end}", "", text, flags=re.DOTALL)
    _, *parts = re.split(r"^=== (.*)\n", re.sub("[«»‹›⟦⟧]", "", text), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def test_the_cases(cli, tmp_path):
    before, safe, unsafe = cases("«»", "‹›"), cases("‹›"), cases("⟦⟧")
    write(tmp_path, before)

    def files():
        return {name: (tmp_path / name).read_text(encoding="utf-8") for name in before}

    first = cli("fix")
    assert first.status == 1, first
    for name, text in files().items():
        assert text == safe[name], name
    assert "--unsafe would make" in first.out
    assert "not fixed: an f-string shows this code" in first.err
    cli("fix", "--unsafe")
    assert files() == unsafe
    assert cli("fix", "--unsafe").out.startswith("Nothing to fix")
    assert files() == unsafe
    findings = json.loads(cli("check", "--format", "json").out)["findings"]
    left = {each["chain"][-2]["symbol"].rpartition(".")[2] for each in findings}
    assert left == set(re.findall(r"def (kept\w+)", "".join(before.values())))


def test_bytes_are_kept(cli, tmp_path):
    text = '# coding: {}\n\n\f\nNAME = "é"\ntry: pass\nexcept Exception : pass\n' + LABEL.rstrip()
    files = {
        "core/bom.py": text.format("utf-8").encode("utf-8-sig"),
        "core/latin.py": text.format("latin-1").replace("return ", 'return "é" + ').encode("latin-1"),
        "core/crlf.py": text.format("utf-8").replace("\n", "\r\n").encode() + b"\r\n",
        "core/cr.py": text.format("utf-8").replace("\n", "\r").encode(),
        "core/mixed.py": text.format("utf-8").replace("\n", "\r\n", 2).encode() + b"\r\nA = 1\n",
    }
    write(tmp_path, {"authority-guard.toml": POLICY, **files})
    (tmp_path / "core/bom.py").chmod(0o750)
    assert cli("fix").status == 0
    for name, data in files.items():
        assert (tmp_path / name).read_bytes() == data.replace(b"set(names)", b"sorted(set(names))"), name
    assert (tmp_path / "core/bom.py").stat().st_mode & 0o777 == 0o750


def test_a_diff_writes_nothing_and_applies(cli, tmp_path):
    write(tmp_path, {"authority-guard.toml": POLICY, "core/a b.py": LABEL.rstrip(), "core/c.py": LABEL})
    shown = cli("fix", "--diff")
    assert (shown.status, shown.err) == (1, "Would make 2 fixes in 2 files; 0 findings left.\n")
    assert (tmp_path / "core/c.py").read_text() == LABEL
    write(tmp_path, {"fixes.diff": shown.out.encode()})
    assert run("git", "apply", "fixes.diff", cwd=tmp_path).status == 0
    assert [(tmp_path / "core" / name).read_text() for name in ("a b.py", "c.py")] == [
        SORTED.rstrip(),
        SORTED,
    ]


def test_paths_say_which_files_may_be_edited(cli, tmp_path):
    core = f"import lib\n{LABEL}def other(names):\n    return lib.label(names)\n"
    write(tmp_path, {"authority-guard.toml": POLICY, "core.py": core, "lib.py": LABEL})
    assert cli("fix", "lib.py").out == "lib.py:2: Sort the set\nMade 1 fix in 1 file; 1 finding left.\n"
    assert [(tmp_path / name).read_text() for name in ("core.py", "lib.py")] == [core, SORTED]


def test_what_the_baseline_records_is_left(cli, tmp_path):
    write(tmp_path, {"authority-guard.toml": POLICY, "core.py": LABEL})
    cli("baseline")
    assert cli("fix")[:2] == (0, "Nothing to fix; 0 findings left.\n")


PAIRED = {
    "authority-guard.toml": POLICY,
    "core/a.py": "def upper(t: set[str]):\n    return [each.upper() for each in t]\n",
    "core/b.py": "from core.a import upper\ndef f(t: set[str]):\n    return list(t), upper(t)\n",
}


@pytest.mark.parametrize("reason", ["baselined", "not chosen"])
def test_a_set_is_not_sorted_in_one_file_alone(cli, tmp_path, reason):
    write(tmp_path, {**PAIRED, "core/b.py": ""})
    if reason == "baselined":
        cli("baseline")
    write(tmp_path, PAIRED)
    done = cli("fix", *["core/b.py"] * (reason == "not chosen"))
    assert "core/b.py:3: not fixed: the same set may be iterated unsorted at core/a.py:2" in done.err
    assert {name: (tmp_path / name).read_text() for name in PAIRED} == PAIRED


def test_a_set_that_cannot_be_followed_is_left(cli, tmp_path):
    callers = {f"user{n}.py": "from core.a import upper\n" for n in range(40)}
    write(tmp_path, {**PAIRED, **callers})
    assert "unsorted in code that could not be followed" in cli("fix").err
    assert {name: (tmp_path / name).read_text() for name in PAIRED} == PAIRED


def test_files_that_share_a_set_are_left_together(cli, tmp_path, monkeypatch):
    write(tmp_path, PAIRED)
    monkeypatch.setattr(fixing.os, "access", lambda file, mode: Path(file).name != "b.py")
    done = cli("fix")
    assert done.status == 2 and "core/a.py: was left alone" in done.err
    assert {name: (tmp_path / name).read_text() for name in PAIRED} == PAIRED


def test_a_fix_that_brings_a_finding_is_withheld(cli, tmp_path):
    waived = "def b(n):\n    return lib.label(n)  # authority: allow[order] unused\n"
    core = f"import lib\n{LABEL}def a(n):\n    return lib.label(n)\n{waived}"
    write(tmp_path, {"authority-guard.toml": POLICY, "core.py": core, "lib.py": LABEL})
    assert "lib.py:2: not fixed: it would bring a new finding, unused-waiver" in cli("fix").err
    assert (tmp_path / "lib.py").read_text() == LABEL
    assert (tmp_path / "core.py").read_text() == core.replace(LABEL, SORTED)


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({"core/broken.py": "def (\n"}, (), "core/broken.py:1: does not parse"),
        ({}, ("missing.py",), "missing.py: no such file"),
        ({"authority-guard.toml": "[[scope]\n"}, (), "authority-guard.toml: is not valid TOML"),
    ],
)
def test_bad_input_changes_nothing(cli, tmp_path, files, arguments, message):
    write(tmp_path, {"authority-guard.toml": POLICY, "core/a.py": LABEL, **files})
    done = cli("fix", *arguments)
    assert done.status == 2 and message in done.err
    assert (tmp_path / "core/a.py").read_text() == LABEL


def test_a_file_that_changed_meanwhile_is_left(cli, tmp_path, monkeypatch):
    write(tmp_path, {"authority-guard.toml": POLICY, "core/a.py": LABEL, "core/b.py": LABEL})
    plan_all = fixing.plan_all

    def interrupted(*arguments, **options):
        plan = plan_all(*arguments, **options)
        write(tmp_path, {"core/a.py": "NEWER = 1\n"})
        return plan

    monkeypatch.setattr(fixing, "plan_all", interrupted)
    done = cli("fix")
    assert done.status == 2 and "a.py: changed while" in done.err
    assert [(tmp_path / "core" / name).read_text() for name in ("a.py", "b.py")] == ["NEWER = 1\n", SORTED]


@pytest.mark.parametrize("failing", ["a.py", "b.py"])
def test_a_failed_write_leaves_the_files_that_go_with_it(cli, tmp_path, monkeypatch, failing):
    write(tmp_path, {**PAIRED, "core/c.py": LABEL})
    replace = Path.replace

    def until_full(draft, target):
        if target.name == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", until_full)
    done = cli("fix")
    assert (done.status, done.out) == (2, "core/c.py:2: Sort the set\n")
    assert f"{failing}: cannot be written: No space" in done.err
    assert {name: (tmp_path / name).read_text() for name in PAIRED} == PAIRED
    assert (tmp_path / "core/c.py").read_text() == SORTED


def test_a_link_stays_a_link(cli, tmp_path):
    write(tmp_path, {"authority-guard.toml": POLICY, "kept/label.txt": LABEL})
    (tmp_path / "core.py").symlink_to("kept/label.txt")
    assert cli("fix").status == 0
    assert (tmp_path / "core.py").is_symlink() and (tmp_path / "kept/label.txt").read_text() == SORTED


def test_a_file_with_the_longest_name_is_fixed(cli, tmp_path):
    name = f"core/{'a' * 252}.py"
    write(tmp_path, {"authority-guard.toml": POLICY, name: LABEL})
    assert (cli("fix").status, (tmp_path / name).read_text()) == (0, SORTED)


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root may give a file away")
def test_a_file_keeps_its_owner(cli, tmp_path):
    write(tmp_path, {"authority-guard.toml": POLICY, "core.py": LABEL})
    os.chown(file := tmp_path / "core.py", 1234, 1234)
    assert (cli("fix").status, file.read_text(), file.stat().st_uid) == (0, SORTED, 1234)
