"""The guard as users get it: from a wheel, as a pre-commit hook and as an action.

Each install is real, but takes the guard's dependencies from this environment, so no test needs a registry.
"""

import json
import shutil
import sys
import sysconfig
import venv

import yaml

from tests.guards.surface.projects import CHECKOUT, CLEAN, LEAKY, POLICY, commit, git, run, script, write

DEPENDENCIES = sysconfig.get_path("purelib")


def snapshot(target):
    """A repository that holds the work tree's distribution, committed or not."""
    for package in ("guards", "kernel"):
        shutil.copytree(CHECKOUT / package, target / package, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(CHECKOUT / file, target)
    return commit(target)


def test_a_wheel_checks_a_project_with_its_own_guards_and_kernel(tmp_path):
    snapshot(tmp_path / "source")
    built = run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=tmp_path / "source")
    assert built.status == 0, built
    venv.create(home := tmp_path / "env", symlinks=True)
    (wheel,) = (tmp_path / "source/dist").iterdir()
    pip = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        home,
        "install",
        "--no-index",
        "--no-deps",
        "--no-compile",
    ]
    installed = run(*pip, wheel, cwd=tmp_path)
    assert installed.status == 0, installed
    (site,) = home.glob("lib/*/site-packages")
    write(site, {"dependencies.pth": DEPENDENCIES})
    assert str(site) in run(home / "bin/python", "-c", "import guards; print(guards)", cwd=tmp_path).out

    project = {
        "authority-guard.toml": 'contracts = ".importlinter"\n[[scope]]\nmodules = ["kernel"]\n',
        ".importlinter": "[importlinter]\nroot_packages =\n  kernel\n  guards\n[importlinter:contract:a]\n"
        "name = Apart\ntype = forbidden\nsource_modules = kernel\nforbidden_modules = guards\n",
        "kernel/__init__.py": LEAKY["core.py"].replace("dates", "guards"),
        "guards/__init__.py": LEAKY["dates.py"],
    }
    root = write(tmp_path / "project", project)
    status, out, err = run(home / "bin/authority-guard", "check", "--format", "json", cwd=root)
    assert (status, err) == (1, "")
    assert [(found["rule"], found["chain"][1]["symbol"]) for found in json.loads(out)["findings"]] == [
        ("import-contract", "guards"),
        ("time", "guards.today"),
    ]
    assert (
        "guards/__init__.py:5" in run(home / "bin/authority-guard", "audit", "--format", "html", cwd=root).out
    )
    write(root, {"kernel/__init__.py": CLEAN["core.py"]})
    assert run(home / "bin/authority-guard", "check", cwd=root).out.startswith("Clean")


def test_the_hook_stops_commits_that_break_the_scope_from_outside(tmp_path):
    revision = snapshot(tmp_path / "source")
    hook = {"repo": (tmp_path / "source").as_uri(), "rev": revision, "hooks": [{"id": "authority-guard"}]}
    project = {
        ".pre-commit-config.yaml": yaml.dump({"repos": [hook]}),
        "pyproject.toml": '[[tool.authority-guard.scope]]\nmodules = ["shop.pricing"]\n',
        "src/shop/__init__.py": "",
        "src/shop/pricing.py": "from shop.rates import rate\n\n\ndef price(n):\n    return n * rate()\n",
        "src/shop/rates.py": "import requests\n\n\ndef rate():\n    return 2\n",
        "src/shop/web.py": "import not_installed_framework\n",
    }
    root = write(tmp_path / "project", project)
    git(root, "init", "-q")
    offline = {
        "PRE_COMMIT_HOME": str(tmp_path / "hooks"),
        "PYTHONPATH": DEPENDENCIES,
        "PIP_NO_INDEX": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one backwards
        "VIRTUALENV_NO_SEED": "1",
    }
    assert run(script("pre-commit"), "install", cwd=root, **offline).status == 0

    def try_commit():
        git(root, "add", "-A")
        status, out, err = run("git", "commit", "-m", "Change", cwd=root, **offline)
        return status, out + err

    status, shown = try_commit()
    assert (status, "Passed" in shown) == (0, True), shown
    assert git(root, "status", "--porcelain") == ""

    write(root, {"src/shop/rates.py": project["src/shop/rates.py"].replace("2", "requests.get('rates')")})
    status, shown = try_commit()
    assert (status, "src/shop/pricing.py:5:16: network: " in shown) == (1, True), shown

    (root / "src/shop/rates.py").unlink()
    status, shown = try_commit()
    assert git(root, "status", "--porcelain") == "D  src/shop/rates.py"
    assert (status, ": unproven: " in shown) == (1, True), shown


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
    assert act(SARIF_FILE="guard.sarif", BASE="no such; ref").status == 2
    write(root, {"dates.py": "def today():\n    return 0\n"})
    assert act().status == 0
