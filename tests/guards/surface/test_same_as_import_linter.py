"""With `parent-imports = false`, generated projects get the verdicts that import-linter gives them."""

import random
import sys

import grimp
import importlinter.api  # noqa: F401 (it configures import-linter)
import pytest
from importlinter.application import use_cases

import guards
from guards.rules.contracts.graph import Imports
from tests.guards.surface.projects import write

PARTS = ("a", "b", "c")
SOMETIMES = (
    *("__init__.py", "x.py", "y.py", "_p.py", "fast.pyx", "odd-name.py", "v1.2.py", "gui.pyw"),
    *("sub/__init__.py", "sub/x.py", "sub/deep/__init__.py", "sub/deep/x.py"),
    *("odd-dir/__init__.py", "odd-dir/x.py"),
)
TAILS = ("", ".m", ".x", "._p", ".fast", ".sub", ".sub.x", ".sub.deep.x", ".gone", ".gone.x", ".x.name")
STATEMENTS = (
    *("import {0}", "from {0} import x, name", "from {0} import *", "def f():\n    import {0}"),
    *("if TYPE_CHECKING:\n    import {0}", "if typing.TYPE_CHECKING:\n    pass\nelse:\n    import {0}"),
    *("if not TYPE_CHECKING:\n    pass\nelse:\n    import {0}", "import shop", "import shop.other.x"),
    *("from . import x", "from .m import name", "from .. import b", "import os.path", "import shop.gone.x"),
)
CONTRACTS = (
    "type = forbidden\nsource_modules = shop.a\nforbidden_modules = shop.b",
    "type = forbidden\nsource_modules = shop.b.m\nforbidden_modules = shop.c\nallow_indirect_imports = true",
    "type = forbidden\nsource_modules = shop.c.m\nforbidden_modules = os",
    "type = layers\nlayers =\n  shop.b\n  shop.c",
    "type = independence\nmodules =\n  shop.a.m\n  shop.c",
    "type = protected\nprotected_modules = shop.c.m\nallowed_importers = shop.c",
    "type = acyclic_siblings\nancestors = shop",
)


def project(chance):
    def statement():
        return chance.choice(STATEMENTS).format(f"shop.{chance.choice(PARTS)}{chance.choice(TAILS)}")

    is_package = chance.random() < 0.6
    names = ["__init__.py"] * is_package
    for part in PARTS:
        names += [f"{part}/m.py", *[f"{part}/__init__.py"] * is_package]
        names += (f"{part}/{each}" for each in SOMETIMES if chance.random() < 0.5)
    files = {f"shop/{name}": "\n".join(statement() for _ in range(chance.randrange(3))) for name in names}
    contracts, roots, outside = CONTRACTS, ["shop"], chance.random() < 0.7
    if not is_package and chance.random() < 0.5:
        contracts, roots = CONTRACTS[:-1], [f"shop.{part}" for part in PARTS]
    contracts = [each for each in contracts if outside or not each.endswith("= os")]
    header = (
        "\n  ".join(("[importlinter]\nroot_packages =", *roots))
        + f"\ninclude_external_packages = {outside}\n"
        f"exclude_type_checking_imports = {chance.random() < 0.5}\n"
    )
    listed = (f"[importlinter:contract:{n}]\nname = {n}\n{each}\n" for n, each in enumerate(contracts))
    policy = 'contracts = ".importlinter"\nparent-imports = false\n[[scope]]\nmodules = ["core"]\n'
    return files | {
        ".importlinter": header + "".join(listed),
        "authority-guard.toml": policy,
        "core.py": "N = 1",
    }


def edges(graph: grimp.ImportGraph):
    return {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}


@pytest.mark.parametrize("seed", range(8))
def test_the_graph_and_the_verdicts_are_the_same(tmp_path, monkeypatch, seed):
    write(tmp_path, project(random.Random(seed)))
    monkeypatch.syspath_prepend(tmp_path)
    reports = []
    monkeypatch.setattr(use_cases, "render_report", reports.append)
    use_cases.lint_imports(str(tmp_path / ".importlinter"), cache_dir=None, is_debug_mode=True, no_logo=True)
    sys.modules.pop("shop", None)  # finding a dotted root imports its package
    (theirs,) = reports

    graphs, make = [], Imports.graph
    monkeypatch.setattr(Imports, "graph", lambda self: graphs.append(make(self)) or make(self))
    ours = guards.check(tmp_path, cache=False)
    assert ours.errors == ()
    assert edges(graphs[0]) == edges(theirs.graph)
    broken = {contract.name for contract, check in theirs.get_contracts_and_checks() if not check.kept}
    assert {finding.scope for finding in ours.findings} == broken
