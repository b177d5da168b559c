"""Small projects, written as text, with the findings that they must give marked on their lines.

    === name of the case
    --- core/rules.py
    def f():
        return helper()  #! time via util.helper time.time

A mark gives the rule, then `import` for that phase, then the rest of the path after `via`. Several marks are
separated by `;`. A case guards `core`; its first file is `core/rules.py` unless it says otherwise, and a file
named `policy` adds to the scope, or, above a line `[[scope]]`, to the top of the policy.
"""

import re
from pathlib import Path, PurePosixPath

import guards
from guards.reach import admission, scale

POLICY = '[[scope]]\nmodules = ["core"]\n'


def write(root, files, *, packages=True):
    for name, text in files.items():
        file = root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        for package in PurePosixPath(name).parents[:-1] if packages and name.endswith(".py") else ():
            (root / package / "__init__.py").touch()
    return root


def check(root, files, policy=POLICY, *, cache=False, packages=True):
    return guards.check(
        write(root, {"authority-guard.toml": policy, **files}, packages=packages), cache=cache
    )


def make_every_search_large(monkeypatch):
    for module, cap in (
        (admission, "_MOST_ADMITTED"),
        (admission, "_MOST_LATE"),
        (scale, "MOST_WHILE_SMALL"),
        (scale, "MOST_BEFORE_LARGE"),
    ):
        monkeypatch.setattr(module, cap, -1)


def rules(report):
    assert not report.errors, report.errors
    return [finding.rule for finding in report.findings]


def read_cases(file):
    _, *parts = re.split(r"^=== (.+)\n", Path(file).read_text(encoding="utf-8"), flags=re.MULTILINE)
    for name, body in zip(parts[::2], parts[1::2], strict=True):
        first, *rest = re.split(r"^--- (.+)\n", body, flags=re.MULTILINE)
        files = ({"core/rules.py": first} if first.strip() else {}) | dict(
            zip(rest[::2], rest[1::2], strict=True)
        )
        top, _, scope = files.pop("policy", "").rpartition("[[scope]]\n")
        yield name, files, top + POLICY + scope


def expected(files):
    """`(path, line, rule, phase, path or None)` for each mark."""
    for path, text in files.items():
        for number, line in enumerate(text.splitlines(), 1):
            for mark in line.partition("#! ")[2].split(";") if "#! " in line else ():
                head, _, via = mark.partition(" via ")
                rule, *phase = head.split()
                yield path, number, rule, "import" if phase else "call", via.split() or None


def compare(report, files):
    """What was marked and what was found, in one form. A path is compared where a mark gives one."""
    wanted = sorted(expected(files), key=str)
    with_path = {mark[:3] for mark in wanted if mark[4]}
    found = [
        (*place, each.phase, [step.symbol for step in each.chain[1:]] if place in with_path else None)
        for each in report.findings
        for place in [(each.path, each.line, each.rule)]
    ]
    return wanted, sorted(found, key=str)
