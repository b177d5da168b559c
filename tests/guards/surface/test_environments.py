"""Where `follow` finds a dependency. `benchmarks/guard_projects.py` does the same with real installers."""

import os

import pytest

from tests.guards.surface.projects import POLICY, write

PROJECT = {
    "authority-guard.toml": f'follow = ["dep"]\n{POLICY}',
    "core.py": "import dep\n\n\ndef f():\n    return dep.now()\n",
}
RIGHT = "import time\n\n\ndef now():\n    return time.time()\n"
WRONG = "def now():\n    return 0\n"
SITE = "lib/python3.12/site-packages"


def virtual(folder, files, settings=""):
    listed = {f"{folder}/{SITE}/{name}": text for name, text in files.items()}
    return listed | {f"{folder}/pyvenv.cfg": f"version = 3.12.1\n{settings}"}


@pytest.fixture
def finds(cli, tmp_path, monkeypatch):
    """Whether the right copy is followed from the project `app`. In the files, `@` is the folder above it."""
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT"):
        monkeypatch.delenv(name, raising=False)
    write(tmp_path / "app", PROJECT)

    def call(files, *flags):
        write(tmp_path, {name: text.replace("@", str(tmp_path)) for name, text in files.items()})
        status, out, _ = cli("check", "app", *flags)
        return status == 1 and "1 finding (1 time)" in out

    return call


@pytest.mark.parametrize(
    "files",
    [
        virtual("app/.venv", {"dep.py": RIGHT}) | {"app/.venv/lib/python3.11/site-packages/dep.py": WRONG},
        virtual("app/.venv", {"dep.py": WRONG, "dep/__init__.py": RIGHT}),
        virtual("app/.venv", {"a.pth": "imports\n", "imports/dep.py": RIGHT}),
        virtual("app/.venv", {"a.pth": "import finder\n", "finder.py": "MAPPING = {'dep': '@/code'}\n"})
        | {"code/__init__.py": RIGHT},
        virtual("app/.venv", {}, "home = @/base/bin\ninclude-system-site-packages = true\n")
        | {f"base/{SITE}/dep.py": RIGHT},
        virtual(".venv", {"dep.py": RIGHT})
        | {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["app"]\n'}
        | {"app/pyproject.toml": "", "app/.git/HEAD": ""},
    ],
    ids=["upgraded", "package first", "path file", "editable", "system packages", "workspace"],
)
def test_the_projects_environment(finds, files):
    assert finds(files)


@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT"])
def test_an_environment_that_a_variable_names(finds, tmp_path, monkeypatch, variable):
    assert not finds({f"env/{SITE}/dep.py": RIGHT})
    monkeypatch.setenv(variable, str(tmp_path / "env"))
    assert finds({})


def test_a_python_is_looked_up_on_the_path(finds, tmp_path, monkeypatch):
    write(tmp_path, {"env/bin/python-x": ""})
    (tmp_path / "env/bin/python-x").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "env/bin"), prepend=os.pathsep)
    assert finds(
        virtual("env", {"dep.py": RIGHT}) | virtual("app/.venv", {"dep.py": WRONG}), "--python=python-x"
    )
