"""The contracts on graphs given as data. `test_rules.py` runs one from source."""

from textwrap import dedent

import pytest

import guards
from guards.policy.names import lineage
from guards.rules.contracts import Import, check_contracts
from tests.guards.surface.projects import write

HEADER = "[importlinter]\nroot_package = app\ninclude_external_packages = True\n"
FORBIDDEN = "type = forbidden\nsource_modules = app.core\nforbidden_modules = os\n"
LAYERS = "type = layers\ncontainers = app\nlayers =\n  web\n  core\n"


def configuration(contract, header=HEADER):
    return f"{header}\n[importlinter:contract:c]\nname = Rule\n{contract}"


def check(root, text, graph, file=".importlinter", **options):
    """`graph` gives each module's imports, a line each. A name that ends in `?` is under TYPE_CHECKING."""
    modules = {name: f"{name}.py" if name in graph else "" for module in graph for name in lineage(module)}

    def imports_of(module):
        assert module.startswith("app")
        return [
            Import(name.rstrip("?"), line, 5, f"import {name}", name.endswith("?"))
            for line, name in enumerate(graph[module].split(), 1)
        ]

    return check_contracts(write(root, {file: text}), file, modules, imports_of, **options)


def chains(root, text, graph, **options):
    findings, errors = check(root, text, graph, **options)
    assert errors == []
    return [" ".join(step.symbol for step in finding.chain) for finding in findings]


def test_a_finding_has_the_place_and_the_chain(tmp_path):
    graph = {"app.core": "json app.util app.util", "app.util": "os.path", "other": "os"}
    (finding,), errors = check(tmp_path, configuration(FORBIDDEN), graph)
    assert errors == []
    assert (finding.rule, finding.path, finding.line, finding.column) == (
        "import-contract",
        "app.core.py",
        2,
        5,
    )
    assert finding.message == "app.core may not import os (contract 'Rule')"
    assert finding.occurrences == 2
    assert [(step.path, step.line, step.source) for step in finding.chain] == [
        ("app.core.py", 2, "import app.util"),
        ("app.util.py", 1, "import os.path"),
        (None, None, ""),
    ]


@pytest.mark.parametrize(
    ("contract", "broken", "expected", "mended"),
    [
        (FORBIDDEN, {"app.core": "os"}, ["app.core os"], {"app.core": "sys"}),
        (
            LAYERS,
            {"app.web": "", "app.core.a": "app.x", "app.core.b": "app.x", "app.x": "app.web"},
            ["app.core.a app.x app.web", "app.core.b app.x app.web"],
            {"app.x": ""},
        ),
        (
            "type = independence\nmodules =\n  app.a\n  app.b\n",
            {"app.a": "app.b", "app.b": ""},
            ["app.a app.b"],
            {"app.a": ""},
        ),
        (
            "type = protected\nprotected_modules = app.db\nallowed_importers = app.store\n",
            {"app.db": "", "app.store": "app.db", "app.web": "app.db"},
            ["app.web app.db"],
            {"app.web": "app.store"},
        ),
        (
            "type = private_modules\n",
            {"app.a._b": "", "app.a.c": "app.a._b", "app.d": "app.a._b"},
            ["app.d app.a._b"],
            {"app.d": "app.a.c"},
        ),
        (
            "type = acyclic_siblings\nancestors = app\n",
            {"app.a.x": "app.b", "app.a.y": "app.b", "app.b": "app.a.x"},
            ["app.b app.a.x"],
            {"app.b": ""},
        ),
    ],
    ids=lambda value: value.split()[2] if isinstance(value, str) else "",
)
def test_each_built_in_type(tmp_path, contract, broken, expected, mended):
    assert chains(tmp_path, configuration(contract), broken) == expected
    assert chains(tmp_path, configuration(contract), broken | mended) == []


def test_an_exhaustive_contract_finds_the_module_that_is_no_layer(tmp_path):
    graph = {"app.web": "", "app.core": "", "app.extra": ""}
    (finding,), _ = check(tmp_path, configuration(f"{LAYERS}exhaustive = true\n"), graph)
    assert (finding.path, finding.message) == (
        "app.extra.py",
        "app.extra is not listed as a layer (contract 'Rule')",
    )


def test_forbidden_sees_the_packages_that_an_import_runs(tmp_path):
    text = configuration(FORBIDDEN)
    graph = {"app.core": "app.util.pure", "app.util.pure": "", "app.util": "os"}
    assert chains(tmp_path, text, graph) == ["app.core app.util.pure app.util os"]
    assert chains(tmp_path, text, graph, parent_imports=False) == []
    (own,), _ = check(tmp_path, text, {"app": "sys os", "app.core": ""})
    assert (own.path, own.line, [step.symbol for step in own.chain]) == (
        "app.py",
        2,
        ["app.core", "app", "os"],
    )


@pytest.mark.parametrize("as_packages", ["true", "false"])
def test_to_lie_inside_a_package_is_not_to_import_it(tmp_path, as_packages):
    text = configuration(FORBIDDEN.replace("= os", "= app") + f"as_packages = {as_packages}\n")
    assert chains(tmp_path, text, {"app": "", "app.core": ""}) == []
    assert chains(tmp_path, text, {"app": "", "app.core": "app"}) == ["app.core app"]


def test_type_checking_and_ignored_imports_follow_the_configuration(tmp_path):
    graph = {"app.core": "os?"}
    assert chains(tmp_path, configuration(FORBIDDEN), graph) == ["app.core os"]
    assert (
        chains(tmp_path, configuration(FORBIDDEN, f"{HEADER}exclude_type_checking_imports = True"), graph)
        == []
    )
    assert chains(tmp_path, configuration(f"{FORBIDDEN}ignore_imports = app.core -> os"), graph) == []


def test_toml_with_a_dotted_root(tmp_path):
    text = """
        [tool.importlinter]
        root_packages = ["app.core"]
        include_external_packages = true
        [[tool.importlinter.contracts]]
        name = "Rule"
        type = "forbidden"
        source_modules = ["app.core"]
        forbidden_modules = ["os"]
    """
    graph = {"app.core": "app.web.views os", "app.web.views": ""}
    assert chains(tmp_path, dedent(text), graph, file="pyproject.toml") == ["app.core os"]


def test_a_file_saved_on_windows_with_blank_lines_reads_the_same(tmp_path):
    text = configuration(LAYERS, "[importlinter]\nroot_packages = app\n").replace("\n", "\r\n\r\n")
    assert chains(tmp_path, text.encode("utf-8-sig"), {"app.core": "app.web", "app.web": ""}) == [
        "app.core app.web"
    ]


def custom(target):
    return f"{HEADER}contract_types =\n  mine: {target}\n"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "has no [importlinter]"),
        ("root_package = app", "no section headers"),
        (b"\xe9", "not UTF-8"),
        (HEADER, "holds no contract"),
        (configuration(FORBIDDEN, "[importlinter]"), "names no root_package"),
        (configuration(FORBIDDEN, HEADER.replace("app", "apps")), "did you mean 'app'?"),
        (
            configuration(FORBIDDEN, HEADER.replace("True", "Ture")),
            "in .importlinter: Could not parse a boolean",
        ),
        (configuration(FORBIDDEN, HEADER.replace("True", "False")), "include_external_packages"),
        (configuration(""), "has no type"),
        (configuration("type = forbiden"), "did you mean 'forbidden'?"),
        (configuration("type = forbidden"), "source_modules: This is a required field"),
        (configuration(FORBIDDEN.replace("app.core", "app.cor")), "'app.cor' does not exist"),
        (configuration(FORBIDDEN.replace("app.core", "app.cor.*")), "did not match any modules"),
        (configuration(f"{FORBIDDEN}ignore_imports = app.core -> sys"), "No matches for ignored import"),
        (configuration("type = mine", custom("app.core.Mine")), "runs no code of the project"),
        (
            configuration("type = mine\nmodules = app", custom("guards.import_linter.AuthorityContract")),
            "make them a scope of the policy",
        ),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_bad_configuration_is_an_error(tmp_path, text, problem):
    findings, (error,) = check(tmp_path, text, {"app.core": ""})
    assert (findings, error.path) == ([], ".importlinter")
    assert problem in error.message


def test_a_missing_file_is_an_error(tmp_path):
    _, (error,) = check_contracts(tmp_path, "ci/.importlinter", {}, list)
    assert str(error) == "ci/.importlinter: cannot be read: No such file or directory"


def test_a_contract_that_stands_for_the_policy_leaves_the_others_to_run(tmp_path):
    header = custom("guards.import_linter.AuthorityContract") + "[importlinter:contract:a]\ntype = mine\n"
    assert chains(tmp_path, configuration(FORBIDDEN, header), {"app.core": "os"}) == ["app.core os"]


@pytest.mark.parametrize(
    ("contract", "target"),
    [
        (FORBIDDEN, "os"),
        (LAYERS, "app.web"),
        ("type = independence\nmodules =\n  app.web\n  app.core\n", "app.web"),
    ],
)
def test_imports_that_share_the_rest_of_a_chain_are_each_found(tmp_path, contract, target):
    graph = {
        "app.web": "",
        "app.util": target,
        "app.tools": "app.util",
        "app.core.a": "app.util",
        "app.core.b": "app.util",
        "app.core.c": "app.tools",
    }
    assert chains(tmp_path, configuration(contract), graph) == [
        f"app.core.a app.util {target}",
        f"app.core.b app.util {target}",
        f"app.core.c app.tools app.util {target}",
    ]


@pytest.mark.parametrize(
    ("waived", "left"), [({2}, [4, 6]), ({4}, [2, 6]), ({2, 4}, [6]), ({2, 4, 6}, [])], ids=str
)
def test_a_waiver_covers_only_its_own_import(tmp_path, waived, left):
    waivers = dict.fromkeys(waived, "  # authority: allow[import-contract] legacy")
    code = "".join(f"def f{line}():\n    import os{waivers.get(line, '')}\n" for line in (2, 4, 6))
    policy = 'contracts = ".importlinter"\n[[scope]]\nmodules = ["app.core"]\n'
    files = {".importlinter": configuration(FORBIDDEN), "app/__init__.py": "", "app/core.py": code}
    report = guards.check(write(tmp_path, {**files, "authority-guard.toml": policy}), cache=False)
    found = [(each.rule, each.line, each.occurrences) for each in report.findings]
    assert found == [("import-contract", line, len(left)) for line in left[:1]]
