"""A leak stays found, and clean code stays clean, however it is rewritten."""

import random
import re
from dataclasses import dataclass, field

import pytest

from tests.guards.rules.harness import check, rules

# The module, the name in it, how the name is used, and the rule that this breaks.
USES = [
    ("time", "time", "{}()", "time"),
    ("datetime", "datetime", "{}.now()", "time"),
    ("datetime", "datetime", "{}.fromisoformat(arg)", None),
    ("random", "Random", "{}().random()", "random"),
    ("random", "Random", "{}(7).random()", None),
    ("pathlib", "Path", "({}(arg) / 'a').read_text()", "filesystem"),
    ("pathlib", "Path", "({}(arg) / 'a').suffix", None),
    ("os", "environ", "{}.get(arg)", "environment"),
    ("os", "path", "{}.join(arg, 'a')", None),
    ("gzip", "compress", "{}(arg)", "time"),
    ("gzip", "compress", "{}(arg, mtime=0)", None),
    ("builtins", "set", "list({}(arg))", "order"),
    ("builtins", "set", "sorted({}(arg))", None),
    ("logging", "getLogger", "{}('a').info(arg)", "console"),
    ("logging", "getLogger", "{}('a').name", None),
]


@dataclass
class Program:
    """The function in `core` is `lines`, then `return` of `template` applied to `name`."""

    lines: list
    name: str
    template: str
    files: dict = field(default_factory=dict)

    def text(self):
        return "\n".join([*self.lines, "def run(arg):", f"    return {self.template.format(self.name)}", ""])


def alias(program, fresh):
    program.lines.append(f"{fresh} = {program.name}")
    program.name = fresh


def class_attribute(program, fresh):
    program.lines.append(f"class {fresh}:\n    held = {program.name}")
    program.name = f"{fresh}.held"


def move_out(program, fresh, text, statement, name):
    program.files[f"lib/{fresh}.py"] = text
    program.lines, program.name = [statement], name


def reexport(program, fresh):
    text = "\n".join([*program.lines, f"{fresh}_name = {program.name}", ""])
    move_out(program, fresh, text, f"from lib.{fresh} import *", f"{fresh}_name")


def helper(program, fresh):
    move_out(program, fresh, program.text(), f"import lib.{fresh} as {fresh}", f"{fresh}.run")
    program.template = "{}(arg)"


def wrap(program, fresh):
    program.template = f"(lambda {fresh}: [{program.template} for _ in {fresh}])('x')"


def reformat(text, choose):
    text = (
        re.sub(r"\barg\b", choose(["time", "open", "é", "random_"]), text)
        if "import time" not in text
        else text
    )
    text = re.sub(
        r"return (.*)", lambda found: f"return (  # time.time()\n\n{found[1].replace('.', ' .')}\n)", text
    )
    return text.replace("\n", choose(["\n", "\r\n", "  \n"]))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("module", "name", "template", "rule"), USES)
def test_the_verdict_survives_rewriting(tmp_path, module, name, template, rule, seed):
    choose = random.Random(f"{seed}{template}").choice
    program = choose(
        [
            Program([f"import {module}"], f"{module}.{name}", template),
            Program([f"import {module} as renamed"], f"renamed.{name}", template),
            Program([f"from {module} import {name} as renamed"], "renamed", template),
        ]
    )
    for step in range(choose(range(1, 6))):
        choose([alias, class_attribute, reexport, helper, wrap])(program, f"n{step}")
    files = {
        path: reformat(text, choose) for path, text in (program.files | {"core/a.py": program.text()}).items()
    }
    assert set(rules(check(tmp_path, files))) == ({rule} if rule else set()), files


def test_of_equal_paths_through_a_class_the_first_is_shown(tmp_path):
    members = "".join(f"    on_{number} = stamp()\n" for number in range(30))
    files = {
        "core/a.py": "from lib import Table\ndef f(name): return getattr(Table(), name)\n",
        "lib.py": f"import time\ndef stamp(): return time.time()\nclass Table:\n{members}",
    }
    (finding,) = (each for each in check(tmp_path, files).findings if each.phase == "call")
    assert [each.line for each in finding.chain] == [2, 4, 2, None]
