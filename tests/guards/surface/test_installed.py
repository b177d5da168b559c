"""The guard as users get it: from a wheel, as a pre-commit hook and as an action.

The install is real, but takes the guard's dependencies from this environment, so no test needs a registry.
"""

import json
import shutil
import sysconfig

import pytest
import yaml

from tests.guards.surface.projects import CHECKOUT, CLEAN, LEAKY, POLICY, commit, git, run, script, write

DEPENDENCIES = sysconfig.get_path("purelib")


class Hook:
    """This work tree's distribution, committed or not, as pre-commit builds and installs it."""

    def __init__(self, folder):
        source = folder / "source"
        for package in ("guards", "kernel"):
            shutil.copytree(
                CHECKOUT / package, source / package, ignore=shutil.ignore_patterns("__pycache__")
            )
        for file in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
            shutil.copy(CHECKOUT / file, source)
        entry = {"repo": source.as_uri(), "rev": commit(source), "hooks": [{"id": "authority-guard"}]}
        self.configuration = {".pre-commit-config.yaml": yaml.dump({"repos": [entry]})}
        self.variables = {
            "PRE_COMMIT_HOME": str(folder / "hooks"),
            "PYTHONPATH": DEPENDENCIES,
            "PIP_NO_INDEX": "1",
            "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one backwards
            "PIP_COMPILE": "0",
            "VIRTUALENV_NO_SEED": "1",
        }
        installed = self.run(script("pre-commit"), "install-hooks", cwd=write(source, self.configuration))
        assert installed.status == 0, installed
        (self.home,) = (folder / "hooks").glob("*/py_env-*")

    def run(self, *command, cwd):
        return run(*command, cwd=cwd, **self.variables)

    def add_to(self, root, stage):
        commit(root, self.configuration)
        assert self.run(script("pre-commit"), "install", "-t", stage, cwd=root).status == 0

    def git(self, root, *arguments):
        status, out, err = self.run("git", *arguments, cwd=root)
        return status, out + err


@pytest.fixture(scope="module")
def hook(tmp_path_factory):
    return Hook(tmp_path_factory.mktemp("hook"))


def test_a_wheel_checks_a_project_with_its_own_guards_and_kernel(hook, tmp_path):
    guard, python = hook.home / "bin/authority-guard", hook.home / "bin/python"
    assert str(hook.home) in hook.run(python, "-c", "import guards; print(guards)", cwd=tmp_path).out
    project = {
        "authority-guard.toml": 'contracts = ".importlinter"\n[[scope]]\nmodules = ["kernel"]\n',
        ".importlinter": "[importlinter]\nroot_packages =\n  kernel\n  guards\n[importlinter:contract:a]\n"
        "name = Apart\ntype = forbidden\nsource_modules = kernel\nforbidden_modules = guards\n",
        "kernel/__init__.py": LEAKY["core.py"].replace("dates", "guards"),
        "guards/__init__.py": LEAKY["dates.py"],
    }
    root = write(tmp_path / "project", project)
    status, out, err = hook.run(guard, "check", "--format", "json", cwd=root)
    assert (status, err) == (1, "")
    assert [(found["rule"], found["chain"][1]["symbol"]) for found in json.loads(out)["findings"]] == [
        ("import-contract", "guards"),
        ("time", "guards.today"),
    ]
    assert "guards/__init__.py:5" in hook.run(guard, "audit", "--format", "html", cwd=root).out


def test_the_hook_judges_the_commit_and_not_the_disk(hook, cli, tmp_path):
    hook.add_to(write(tmp_path, {"authority-guard.toml": POLICY, "core/__init__.py": ""}), "pre-commit")

    def try_commit(*added):
        git(tmp_path, "add", *added)
        return hook.git(tmp_path, "commit", "-m", "Change")

    write(tmp_path, {"core/a.py": LEAKY["core.py"], "dates.py": "def today():\n    return 0\n"})
    status, shown = try_commit("core/a.py")
    assert (status, "core/a.py:5:12: unproven: " in shown) == (1, True), shown

    write(tmp_path, {"dates.py": LEAKY["dates.py"]})
    assert cli("baseline").status == 0
    status, shown = try_commit("dates.py")
    assert (status, "authority-baseline.json: is not tracked" in shown) == (1, True), shown

    write(tmp_path, {"core/scratch.py": "print(input())\n"})
    status, shown = try_commit("authority-baseline.json")
    assert (status, "Passed" in shown) == (0, True), shown
    assert git(tmp_path, "status", "--porcelain") == "?? core/scratch.py"


def test_the_hook_judges_what_is_pushed_and_not_the_checkout(hook, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote")
    hook.add_to(root := write(tmp_path / "project", CLEAN), "pre-push")
    git(root, "remote", "add", "origin", "../remote")
    git(root, "switch", "-qc", "leaky")
    commit(root, LEAKY)
    status, shown = hook.git(root, "push", "origin", "main")
    assert (status, "Passed" in shown) == (0, True), shown
    git(root, "switch", "-q", "main")
    status, shown = hook.git(root, "push", "origin", "leaky")
    assert (status, "core.py:5:12: time: " in shown) == (1, True), shown


def test_the_action_annotates_writes_sarif_and_fails(tmp_path):
    step = yaml.safe_load((CHECKOUT / "action.yml").read_text())["runs"]["steps"][-1]
    (tmp_path / "authority-guard/bin").mkdir(parents=True)
    (tmp_path / "authority-guard/bin/authority-guard").symlink_to(script("authority-guard"))
    root = write(tmp_path / "project", {**LEAKY, "authority-guard.toml": f"{POLICY}only-with = []\n"})
    commit(root)

    def act(**inputs):
        variables = {**dict.fromkeys(step["env"], ""), "RUNNER_OS": "Linux", "RUNNER_TEMP": str(tmp_path)}
        return run("bash", "-eo", "pipefail", "-c", step["run"], cwd=root, **variables | inputs)

    status, out, _ = act(SARIF_FILE="guard.sarif", BASE="HEAD")
    assert (status, out.startswith("::error file=core.py,line=5,")) == (1, True)
    assert json.loads((root / "guard.sarif").read_text())["runs"][0]["results"][0]["ruleId"] == "time"
    assert act(BASE="no such; ref").status == 2
    write(root, {"dates.py": "def today():\n    return 0\n"})
    assert act().status == 0

    commit(root, {"authority-guard.toml": f"{POLICY}locked = true\n"})
    write(root, {"dates.py": "def today():\n    return input()  # authority: allow[console] needed\n"})
    summary = tmp_path / "summary.md"
    assert act(BASE="HEAD", DIFF="true", GITHUB_STEP_SUMMARY=str(summary)).status == 1
    assert "builtins.input" in summary.read_text()
    assert act(BASE="HEAD", ACCEPT_WEAKENING="true").status == 0
