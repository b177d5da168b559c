"""`may-use`, and `init --lock`."""

import json
import tomllib

from tests.guards.gate.edits import OWN
from tests.guards.surface.projects import POLICY, write

LIBRARY = {
    "lib/__init__.py": "from lib.gate import Decision\n",
    "lib/gate.py": "class Decision:\n    ALLOW = 1\ndef solve(): ...\n",
    "lib/open.py": "from lib import gate\ndef free(): ...\n",
    "workbench.py": "",
}
# Each line that ends in a comment is a finding about that name.
CODE = """\
from __future__ import annotations
import json, lib.gate
import os.path
import workbench  # workbench
from typing import TYPE_CHECKING
from lib import Decision, gate, open as helpers
from lib.gate import solve as answer  # lib.gate.solve
from lib.gate import *
from . import other
if TYPE_CHECKING:
    import decimal  # decimal
def fine(a: Decision):
    return json.dumps(len(a)), gate.Decision.ALLOW, os.path.join(__name__), helpers.free(), other.N
def told_once():
    return answer(), workbench.run
def by_module():
    return json.loads("1")  # json.loads
def by_alias():
    module = os.path
    return module.basename("a")  # os.path.basename
def as_value():
    return str(json)  # json
def by_annotation(a: json.JSONDecoder): ...  # json.JSONDecoder
def inside():
    from math import floor  # math.floor
    import json as j
    return j.load  # json.load
def by_handler():
    try:
        return getattr(json, "dumps")
    except json.JSONDecodeError:  # json.JSONDecodeError
        pass
import abc, typing
def by_wrapper(a: typing.Optional[int]): ...  # typing.Optional
class Marked:
    size: typing.ClassVar[int]  # typing.ClassVar
    @abc.abstractmethod  # abc.abstractmethod
    def by_marker(self): ...
def hidden(json, rows):
    from os import path
    try:
        return json.loads, [abc.name for abc in rows], lambda typing: typing.name, path.join
    except KeyError as gate:
        return gate.args, abc.ABC
"""
LISTED = ["json.dumps", "os.path.join", "typing.TYPE_CHECKING", "lib.Decision", "lib.open", "abc.ABC"]


def findings(cli, *arguments):
    found = json.loads(cli("check", "--format", "json", *arguments).out)["findings"]
    return {(each["rule"], each["path"], each["line"], each["authority"]) for each in found}


def test_each_way_to_name_something(cli, tmp_path):
    policy = f"{POLICY}may-use = {json.dumps(LISTED)}\n"
    hop = "import lib.open\nN = 1\ndef hop():\n    return lib.open.gate.solve()\n"
    write(tmp_path, {**LIBRARY, OWN: policy, "core/ops.py": CODE, "core/other.py": hop})
    marked = ((number, line.partition("  # ")[2]) for number, line in enumerate(CODE.splitlines(), 1))
    expected = {("undeclared-use", "core/ops.py", number, name) for number, name in marked if name}
    expected.add(("undeclared-use", "core/other.py", 4, "lib.gate.solve"))
    assert findings(cli, "--select", "undeclared-use") == expected


def test_an_entry_that_nothing_uses(cli, tmp_path):
    write(tmp_path, {OWN: f'{POLICY}may-use = [\n"json",\n"math",\n]\n', "core.py": "import json\nN = 1\n"})
    assert findings(cli) == {("unused-waiver", OWN, 5, "math")}
    assert findings(cli, "core.py") == set()


def test_a_scope_of_one_symbol_must_list_its_neighbours(cli, tmp_path):
    code = "import json\ndef helper():\n    return json\ndef price():\n    return helper()\n"
    write(tmp_path, {OWN: '[[scope]]\nmodules = ["core.price"]\nmay-use = []\n', "core.py": code})
    assert findings(cli, "--select", "undeclared-use") == {("undeclared-use", "core.py", 5, "core.helper")}


def test_init_locks_with_what_is_used_today(cli, tmp_path):
    code = (
        "import json, workbench\nfrom lib import gate\ndef f():\n    return json.dumps(gate.Decision.ALLOW)\n"
    )
    write(tmp_path, {**LIBRARY, "core.py": code})
    assert cli("init", "--lock").status == 2
    status, out, _ = cli("init", "--lock", "core")
    (scope,) = tomllib.loads((tmp_path / OWN).read_text())["scope"]
    assert (status, "check` passes" in out, scope["locked"]) == (0, True, True)
    assert scope["may-use"] == ["json.dumps", "lib.gate.Decision", "workbench"]
