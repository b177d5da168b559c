"""Tries the guard on what real tools make. The exit status is 1 if any verdict is wrong.

    python benchmarks/guard_projects.py installs
    python benchmarks/guard_projects.py contracts PROJECT

`installs` makes a uv workspace, and editable installs by several build back ends, and runs `init`, `check`
and `follow` on each. It needs `uv` on PATH, and a package index.

`contracts` takes a copy of a project that has import-linter contracts and no policy. It compares the verdict
on each contract with that of `lint-imports`: as the project is, and then with imports planted in it.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

from guards.rules.contracts import find_contracts

GUARD, LINT_IMPORTS = (Path(sys.executable).with_name(name) for name in ("authority-guard", "lint-imports"))
PURE = "def rate():\n    return 2\n"
LEAK = "import time\n\n\ndef rate():\n    return time.time()\n"
CALLER = "from rates import rate\n\n\ndef price(n):\n    return n * rate()\n"
# Each with the folder of its package, and its settings.
BACK_ENDS = {
    "setuptools, flat": ("setuptools", "setuptools.build_meta", "rates", ""),
    "setuptools, src": ("setuptools", "setuptools.build_meta", "src/rates", ""),
    "setuptools, renamed": (
        "setuptools",
        "setuptools.build_meta",
        "code",
        '[tool.setuptools]\npackages = ["rates"]\npackage-dir = {rates = "code"}',
    ),
    "hatchling": ("hatchling", "hatchling.build", "src/rates", ""),
    "hatchling, exact": (
        "hatchling",
        "hatchling.build",
        "rates",
        "[tool.hatch.build]\ndev-mode-exact = true",
    ),
}
PLANTS = 12

Outcome = tuple[str, bool]


def run(*command: str | Path, cwd: Path, check: bool = True) -> subprocess.CompletedProcess[str]:
    variables = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
    done = subprocess.run(
        command, cwd=cwd, env=variables | {"COLUMNS": "500"}, capture_output=True, text=True
    )
    if check and done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done


def write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")


def found(folder: Path, field: str = "rule") -> list[str]:
    done = run(GUARD, "check", "--format=json", cwd=folder, check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"could not check {folder}:\n{done.stderr}")
    return [each[field] for each in json.loads(done.stdout)["findings"]]


def sees_an_edit(folder: Path, helper: Path) -> bool:
    write(helper, PURE)
    before = found(folder)
    write(helper, LEAK)
    return (before, set(found(folder))) == ([], {"time"})


def follow_rates(folder: Path) -> None:
    run(GUARD, "init", "shop", cwd=folder)
    file = folder / "pyproject.toml"
    header = "[tool.authority-guard]\n"
    write(file, file.read_text(encoding="utf-8").replace(header, f'{header}follow = ["rates"]\n'))


def workspace(root: Path) -> Iterator[Outcome]:
    python = ("--python", sys.executable)
    run("uv", "init", "--bare", *python, root, cwd=root.parent)
    for name in ("shop", "rates"):
        run("uv", "init", "--lib", *python, f"packages/{name}", cwd=root)
    run("uv", "add", "--package", "shop", "rates", cwd=root)
    run("uv", "sync", "--all-packages", cwd=root)
    shop, helper = root / "packages/shop", root / "packages/rates/src/rates/__init__.py"
    write(shop / "src/shop/__init__.py", CALLER)
    write(helper, PURE)
    settings = (root / "pyproject.toml").read_text(encoding="utf-8")
    run(GUARD, "init", cwd=root)
    policy = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["authority-guard"]
    yield "uv workspace: init", policy["scope"] == [{"modules": ["rates", "shop"], "follow-types": True}]
    yield "uv workspace: check", sees_an_edit(root, helper)
    write(root / "pyproject.toml", settings)
    follow_rates(shop)
    yield "uv workspace: follow from a member", sees_an_edit(shop, helper)


def editable(root: Path, name: str) -> Iterator[Outcome]:
    requirement, back_end, folder, settings = BACK_ENDS[name]
    library, app = root / "library", root / "app"
    write(helper := library / folder / "__init__.py", PURE)
    write(
        library / "pyproject.toml",
        f'[build-system]\nrequires = ["{requirement}"]\nbuild-backend = "{back_end}"\n'
        f'[project]\nname = "rates"\nversion = "1"\n{settings}\n',
    )
    write(app / "shop.py", CALLER)
    write(app / "pyproject.toml", '[project]\nname = "shop"\nversion = "1"\n')
    run("uv", "venv", "--python", sys.executable, cwd=app)
    run("uv", "pip", "install", "--editable", library, cwd=app)
    run(GUARD, "init", cwd=library)
    yield f"{name}: init and check", sees_an_edit(library, helper)
    follow_rates(app)
    yield f"{name}: follow", sees_an_edit(app, helper)


def installs(scratch: Path) -> Iterator[Outcome]:
    yield from workspace(scratch / "workspace")
    for number, name in enumerate(BACK_ENDS):
        yield from editable(scratch / str(number), name)


def contracts(scratch: Path, project: Path) -> Iterator[Outcome]:
    root = Path(shutil.copytree(project, scratch / "project", ignore=shutil.ignore_patterns(".git", ".venv")))
    files = sorted(
        file
        for file in root.rglob("*.py")
        if all((root / each / "__init__.py").exists() for each in file.relative_to(root).parents[:-1])
    )
    write(root / "guarded.py", PURE)
    policy = (
        f'contracts = "{find_contracts(root)}"\nparent-imports = false\n[[scope]]\nmodules = ["guarded"]\n'
    )
    write(root / "authority-guard.toml", policy)

    def compare(label: str) -> Outcome:
        shown = run(LINT_IMPORTS, "--no-cache", cwd=root, check=False).stdout
        verdicts = dict(re.findall(r"^(.+) (KEPT|BROKEN)\b", shown, re.MULTILINE))
        broken = {name for name, verdict in verdicts.items() if verdict == "BROKEN"}
        is_same = bool(verdicts) and set(found(root, "scope")) == broken
        return f"{label}: {len(broken)} of {len(verdicts)} broken", is_same

    yield compare("as it is")
    chance = random.Random(0)
    for _ in range(PLANTS):
        importer, imported = chance.sample(files, 2)
        name = ".".join(imported.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
        text = importer.read_text(encoding="utf-8")
        write(importer, f"{text}\nimport {name}\n")
        yield compare(f"{importer.relative_to(root)} imports {name}")
        write(importer, text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("installs")
    commands.add_parser("contracts").add_argument("project", type=Path)
    arguments = parser.parse_args()
    wrong = 0
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        is_installs = arguments.command == "installs"
        for label, is_right in installs(scratch) if is_installs else contracts(scratch, arguments.project):
            print("right" if is_right else "WRONG", label, flush=True)
            wrong += not is_right
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
