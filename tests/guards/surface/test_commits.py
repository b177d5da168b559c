"""`--tracked` and `--rev` judge a commit, whatever else lies on the disk."""

import json

import pytest

from tests.guards.surface.projects import CLEAN, LEAKY, POLICY, commit, git, write

PURE = {**LEAKY, "dates.py": "def today():\n    return 0\n"}
PACKAGE = {"authority-guard.toml": POLICY, "core/__init__.py": CLEAN["core.py"]}
CONTRACT = (
    "[importlinter]\nroot_package = core\n[importlinter:contract:a]\n"
    "name = A\ntype = layers\nlayers =\n  core.a\n  core.b\n"
)


def test_a_helper_that_was_not_added_is_missing(cli, tmp_path):
    commit(tmp_path, CLEAN)
    write(tmp_path, PURE)
    assert cli("check").status == 0
    status, out, _ = cli("check", "--tracked")
    assert (status, "unproven" in out) == (1, True)
    git(tmp_path, "add", "dates.py")
    assert cli("check", "--tracked").status == 0


def test_a_scratch_file_is_absent_and_an_ignored_one_stays(cli, tmp_path):
    commit(tmp_path, {**PACKAGE, ".gitignore": "*_pb2.py\n"})
    write(tmp_path, {"core/scratch.py": LEAKY["dates.py"]})
    assert [cli("check", *flags).status for flags in ([], ["--tracked"], ["--rev=HEAD"])] == [1, 0, 0]
    write(tmp_path, {"core/made_pb2.py": LEAKY["dates.py"]})
    assert [cli("check", flag).status for flag in ("--tracked", "--rev=HEAD")] == [1, 1]


@pytest.mark.parametrize(
    ("file", "status"), [("authority-baseline.json", 1), ("authority-guard.toml", 2), (".importlinter", 2)]
)
def test_a_setting_that_was_not_added_is_named(cli, tmp_path, file, status):
    policy = f'contracts = ".importlinter"\n{POLICY}'
    files = {"core/__init__.py": "", "core/a.py": LEAKY["dates.py"], "core/b.py": ""}
    write(tmp_path, {**files, "authority-guard.toml": policy, ".importlinter": CONTRACT})
    cli("baseline")
    commit(tmp_path)
    assert cli("check", "--tracked").status == 0
    git(tmp_path, "rm", "-q", "--cached", file)
    run = cli("check", "--tracked")
    assert (run.status, f"{file}: is not tracked" in run.out + run.err) == (status, True)


def test_with_a_base_only_what_is_staged_counts(cli, tmp_path):
    commit(tmp_path, {**CLEAN, "authority-guard.toml": f"{POLICY}only-with = []\n", "notes.txt": ""})
    write(tmp_path, {"core.py": "N = 1\n", "notes.txt": "edited", "new.txt": ""})
    git(tmp_path, "add", "core.py")
    assert cli("check", "--base=HEAD").status == 1
    assert cli("check", "--base=HEAD", "--tracked").status == 0
    git(tmp_path, "add", "notes.txt")
    assert cli("check", "--base=HEAD", "--tracked").status == 1


def test_a_revision_is_read_without_touching_the_checkout(cli, tmp_path, monkeypatch):
    commit(tmp_path, {f"app/{name}": text for name, text in LEAKY.items()})
    git(tmp_path, "branch", "leaky")
    commit(tmp_path, {"app/dates.py": PURE["dates.py"], "app/authority-guard.toml": POLICY})
    index = (tmp_path / ".git/index").read_bytes()
    monkeypatch.chdir(tmp_path / "app")
    status, out, _ = cli("check", "--rev", "leaky", "--format", "gitlab")
    assert (status, [each["location"]["path"] for each in json.loads(out)]) == (1, ["app/core.py"])
    assert cli("check", "--rev", "HEAD").status == 0
    assert (tmp_path / ".git/index").read_bytes() == index
    assert git(tmp_path, "status", "--porcelain") == ""
    monkeypatch.setenv("PRE_COMMIT_TO_REF", "leaky")
    assert (cli("check", "--tracked").status, cli("check").status) == (1, 0)


def test_what_is_wrong_with_a_revision_is_said_in_the_users_terms(cli, tmp_path):
    commit(tmp_path, {"core.py": ""})
    commit(tmp_path, CLEAN)
    assert cli("check", "--rev", "nowhere") == (2, "", "error: --rev nowhere: not a commit\n")
    assert cli("check", "--rev", "HEAD~").err.startswith(f"error: at HEAD~: no policy in {tmp_path} or")
