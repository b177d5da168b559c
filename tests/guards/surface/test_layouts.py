"""Real repositories: each Python file in a guarded folder is checked, or the report names it."""

import builtins
import io
import json
import os
from pathlib import Path

import pytest

from tests.guards.surface.projects import CLEAN, LEAKY, POLICY, commit, git, notebook, write

LEAK = LEAKY["dates.py"]
PURE = CLEAN["core.py"]
WAIVED = LEAK.replace("time()", "time()  # authority: allow[time] a metric")
WORKSPACE = '[tool.uv.workspace]\nmembers = ["packages/*"]\n'
SHOP = {
    "__init__.py": "",
    "config.py": "RATE = 1\n",
    "pricing.py": "from . import config\n\n\ndef price(n):\n    return n * config.RATE\n",
}
WRITER = "import random\nfrom {} import config\n\n\ndef roll():\n    config.RATE = random.random()\n"


def below(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def report(cli, *arguments):
    return json.loads(cli("check", "--format=json", *arguments).out)


def paths(entries):
    return sorted(each["path"] for each in entries)


@pytest.mark.parametrize("arguments", [(), ("core",), ("--no-policy", "core")], ids=str)
def test_each_python_file_is_checked_or_named(cli, tmp_path, arguments):
    checked = {
        **dict.fromkeys(
            ("a.py", "etl.daily.py", "etl-daily.py", "v1.2/b.py", "v1-2/b.py", "a copy.py"), LEAK
        ),
        **dict.fromkeys(("gui.pyw", "OLD.PY", "a.pyw", "build/c.py", "é.py", "v1.2/__init__.py"), LEAK),
        **dict.fromkeys(("nightly", "a", "hook.cgi"), f"#!/usr/bin/env python3\n{LEAK}"),
        "tool": f"#!/usr/bin/env -S uv run --script\n{LEAK}",
        **dict.fromkeys(("a.ipynb", "B.IPYNB"), notebook(LEAK)),
    }
    named = {
        ".hidden.py": ".hidden.py",
        ".private/a.py": ".private",
        "node_modules/x/a.py": "node_modules",
        "env/lib/a.py": "env",
    }
    others = {
        "__init__.py": "",
        "env/pyvenv.cfg": "",
        "run": "#!/bin/sh\n",
        "r.ipynb": notebook(language="R"),
    }
    write(tmp_path, below("core", checked | dict.fromkeys(named, LEAK) | others))
    if arguments[:1] == ("--no-policy",):
        arguments = arguments[1:]
    else:
        write(tmp_path, {"authority-guard.toml": POLICY})
    found = report(cli, *arguments)
    assert found["errors"] == []
    assert paths(found["findings"]) == sorted(below("core", checked))
    assert paths(found["notes"]) == sorted(f"core/{name}" for name in (*named.values(), "r.ipynb"))


def test_a_path_agrees_with_its_scope_through_links(cli, tmp_path):
    write(tmp_path, {"authority-guard.toml": POLICY, "core/__init__.py": "", "lib/a.py": LEAK, "b.py": LEAK})
    (tmp_path / "core/lib").symlink_to("../lib")
    (tmp_path / "core/b.py").symlink_to("../b.py")
    (tmp_path / "short").symlink_to("core")
    assert paths(report(cli)["findings"]) == ["core/b.py", "core/lib/a.py"]
    assert report(cli, "core")["findings"] == report(cli)["findings"]
    assert report(cli, "short")["findings"] == report(cli)["findings"]
    for path in ("core/lib", "core/lib/a.py", "lib"):
        assert paths(report(cli, path)["findings"]) == ["core/lib/a.py"]


def test_a_policy_below_is_named_or_run_and_keeps_its_waivers(cli, tmp_path):
    write(tmp_path, CLEAN | below("plugins/a", LEAKY) | below("plugins/b", CLEAN | {"core.py": WAIVED}))
    alone = report(cli, ".")
    assert alone["findings"] == []
    assert paths(alone["notes"]) == ["plugins/a/authority-guard.toml", "plugins/b/authority-guard.toml"]
    together = report(cli, "--recursive")
    assert (paths(together["findings"]), together["notes"]) == (["plugins/a/core.py"], [])
    write(tmp_path, {"plugins/b/authority-guard.toml": "[[scope"})
    status, out, err = cli("check", "--recursive")
    assert (status, "plugins/a/core.py:5" in out, "plugins/b/authority-guard.toml" in err) == (2, True, True)


def refusing(monkeypatch, owner, function, name):
    """Permissions do not stop the root user, who may be running the tests."""
    original = getattr(owner, function)

    def refuse(path, *arguments, **options):
        if not isinstance(path, int) and Path(path).name == name:
            raise PermissionError(13, "Permission denied")
        return original(path, *arguments, **options)

    monkeypatch.setattr(owner, function, refuse)


def test_a_folder_that_may_hold_a_policy_must_be_listed(cli, tmp_path, monkeypatch):
    write(tmp_path, CLEAN | {"service/authority-guard.toml": ""})
    refusing(monkeypatch, os, "scandir", "service")
    assert cli("check", "--recursive")[::2] == (2, "error: service: cannot be listed: Permission denied\n")


def test_a_guarded_file_that_may_be_a_script_must_be_read(cli, tmp_path, monkeypatch):
    write(tmp_path, {"authority-guard.toml": POLICY, "core/a.py": PURE, "core/nightly": "#!/bin/python\n"})
    refusing(monkeypatch, builtins, "open", "nightly")
    refusing(monkeypatch, io, "open", "nightly")
    status, _, err = cli("check")
    assert (status, "core/nightly: cannot be read" in err) == (2, True)


def test_an_empty_package_file_may_be_selected(cli, tmp_path):
    write(tmp_path, {"authority-guard.toml": POLICY, "core/a.py": PURE, "core/__init__.py": ""})
    assert cli("check", "core/__init__.py").status == 0


def test_the_waivers_of_a_nested_work_tree_are_not_ours(cli, tmp_path):
    commit(tmp_path, CLEAN | {"core.py": WAIVED})
    git(tmp_path, "worktree", "add", "-q", "trees/feature")
    assert cli("check").status == 0


@pytest.mark.parametrize("header", ["tool.authority_guard.scope", "scope", "tool.authority-gaurd.scope"])
def test_a_misspelt_table_beside_a_good_one_is_an_error(cli, tmp_path, header):
    policy = f'[[tool.authority-guard.scope]]\nmodules = ["core"]\n[[{header}]]\nmodules = ["b"]\n'
    write(tmp_path, {"pyproject.toml": policy, "core.py": PURE, "b.py": LEAK})
    status, _, err = cli("check")
    assert (status, header.removesuffix(".scope") in err) == (2, True)


def test_a_policy_that_is_a_broken_link_is_an_error(cli, tmp_path):
    write(tmp_path, {"core.py": PURE})
    (tmp_path / "authority-guard.toml").symlink_to("gone.toml")
    assert cli("check", "core.py") == (
        2,
        "",
        "error: authority-guard.toml: cannot be read: it is a broken link\n",
    )


@pytest.mark.parametrize(
    ("settings", "folder"),
    [
        ({"pyproject.toml": WORKSPACE, "packages/shop/pyproject.toml": ""}, "packages/shop/src/shop"),
        ({"pyproject.toml": WORKSPACE, "packages/shop/pyproject.toml": ""}, "packages/shop/shop"),
        ({"pyproject.toml": '[tool.setuptools.packages.find]\nwhere = ["lib"]\n'}, "lib/shop"),
        ({"pyproject.toml": '[tool.setuptools.package-dir]\nshop = "code"\n'}, "code"),
        ({"pyproject.toml": '[tool.hatch.build.targets.wheel]\npackages = ["py/shop"]\n'}, "py/shop"),
        ({"pyproject.toml": '[tool.poetry]\npackages = [{include = "shop", from = "lib"}]\n'}, "lib/shop"),
        ({"setup.cfg": "[options]\npackage_dir =\n  =lib\n"}, "lib/shop"),
    ],
)
def test_roots_come_from_the_workspace_and_the_build_settings(cli, tmp_path, settings, folder):
    write(tmp_path, settings | below(folder, SHOP))
    assert "  shop\n" in cli("init").out
    assert cli("check").status == 0
    write(tmp_path, {"admin.py": WRITER.format("shop")})
    assert paths(report(cli)["findings"]) == [f"{folder}/pricing.py"]


@pytest.mark.parametrize("guarded", ["shop", "src.shop"])
@pytest.mark.parametrize("imported", ["shop", "src.shop"])
def test_a_file_with_two_names_is_one_module(cli, tmp_path, guarded, imported):
    policy = {"authority-guard.toml": POLICY.replace("core", guarded)}
    write(tmp_path, policy | below("src/shop", SHOP) | {"admin.py": WRITER.format(imported)})
    assert paths(report(cli)["findings"]) == ["src/shop/pricing.py"]


@pytest.mark.parametrize(
    "name", ["ok copy.py", "a,b.py", "a*.py", "a\\b.py", "v1.2.py", os.fsdecode(b"\xff.py")], ids=ascii
)
def test_what_init_writes_passes_whatever_the_files_are_named(cli, tmp_path, name):
    try:
        write(tmp_path, below("core", {"__init__.py": "", "bad.py": LEAK, "ok.py": PURE, name: PURE}))
    except OSError:
        pytest.skip("the file system refuses the name")
    assert (cli("init").status, cli("check").status) == (0, 0)


def test_a_scripts_sibling_and_the_standard_module_are_both_followed(cli, tmp_path):
    files = {
        "job.py": "import secrets\n\n\ndef f():\n    return secrets.token_hex()\n",
        "secrets.py": "def token_hex():\n    return input()\n",
    }
    write(tmp_path, below("scripts", files) | {"authority-guard.toml": POLICY.replace("core", "scripts.job")})
    assert sorted(each["rule"] for each in report(cli)["findings"]) == ["console", "random"]
    write(tmp_path, {"scripts/__init__.py": ""})
    assert [each["rule"] for each in report(cli)["findings"]] == ["random"]


def test_a_guarded_submodule_is_checked_or_said_to_be_missing(cli, tmp_path):
    origin, root = tmp_path / "origin", tmp_path / "project"
    commit(write(origin, {"a.py": LEAK}))
    commit(write(root, {"authority-guard.toml": POLICY, "core/__init__.py": PURE}))
    add_submodule(root, origin, "core/vendor")
    runs = [("project",), ("project", "--tracked"), ("project", "--rev=HEAD")]
    assert [paths(report(cli, *each)["findings"]) for each in runs] == [["core/vendor/a.py"]] * 3
    git(root, "submodule", "deinit", "-q", "--all")
    for status, _, err in (cli("check", *each) for each in runs):
        assert (status, "core/vendor: is a submodule" in err) == (2, True)


@pytest.mark.parametrize("name", ["sarif", "gitlab"])
def test_a_host_gets_a_report_that_holds_a_bad_policys_error(cli, tmp_path, name):
    write(tmp_path, CLEAN | {"authority-guard.toml": f"{POLICY}alow = []\n"})
    status, out, _ = cli("check", "--format", name)
    assert (status, "unknown key 'alow'" in str(json.loads(out))) == (2, True)


def scope_of(*modules, more=""):
    return {"authority-guard.toml": f"[[scope]]\nmodules = {list(modules)}\n{more}"}


def add_submodule(root, origin, place):
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", "-q", origin.as_uri(), place)
    commit(root)


def test_a_missing_submodule_that_a_pattern_may_reach_into_is_an_error(cli, tmp_path):
    origin, root = tmp_path / "origin", tmp_path / "project"
    commit(write(origin, {"rules.py": LEAK}))
    commit(write(root, scope_of("shop.*.rules") | {"shop/tax/rules.py": PURE}))
    add_submodule(root, origin, "shop/gifts")
    git(root, "submodule", "deinit", "-q", "--all")
    status, _, err = cli("check", "project")
    assert (status, "shop/gifts: is a submodule" in err) == (2, True)


@pytest.mark.parametrize(
    ("place", "inner", "outer"),
    [("packs", "a.json", "shop/tax/rules.py"), ("shop/gifts", "rules.py", "packs/a.json")],
)
def test_never_with_sees_into_a_submodule_on_either_side(cli, tmp_path, place, inner, outer):
    origin, root = tmp_path / "origin", tmp_path / "project"
    commit(write(origin, {inner: PURE}))
    commit(
        write(root, scope_of("shop.*.rules", more='never-with = ["packs/**"]') | {"shop/tax/rules.py": PURE})
    )
    add_submodule(root, origin, place)
    git(root, "checkout", "-qb", "change")
    commit(root / place, {inner: f"{PURE}A = 1\n"})
    commit(root, {outer: f"{PURE}A = 1\n"})
    assert [each["rule"] for each in report(cli, "project", "--base=main")["findings"]] == ["change-surface"]


def test_never_with_sees_a_new_file_that_has_a_guarded_symbol(cli, tmp_path):
    commit(tmp_path, scope_of("shop.*.double", more='never-with = ["packs/**"]') | {"shop/a.py": PURE})
    write(tmp_path, {"shop/b.py": PURE, "packs/a.json": "1"})
    assert paths(report(cli, "--base=main")["findings"]) == ["packs/a.json"]


def test_a_file_that_does_not_parse_does_not_drop_out_of_a_pattern_for_symbols(cli, tmp_path):
    write(tmp_path, scope_of("shop.*.double") | {"shop/a.py": PURE, "shop/b.py": "def double(:\n"})
    assert paths(report(cli)["errors"]) == ["shop/b.py"]


def test_a_link_to_nothing_in_a_guarded_folder_is_named(cli, tmp_path):
    write(tmp_path, scope_of("shop") | {"shop/a.py": PURE})
    (tmp_path / "shop/shared").symlink_to("../gone")
    assert paths(report(cli)["notes"]) == ["shop/shared"]


def test_a_member_that_loses_its_short_name_is_named(cli, tmp_path):
    member = below("packages/x", {"pyproject.toml": "", "src/acme/b.py": LEAK, "src/acme/conftest.py": ""})
    write(tmp_path, scope_of("acme") | member | {"pyproject.toml": WORKSPACE, "src/acme/conftest.py": ""})
    assert paths(report(cli)["notes"]) == ["packages/x/src/acme"]


def test_base_refuses_to_pass_over_the_policies_below_a_folder_that_has_none(cli, tmp_path):
    commit(tmp_path, below("service", CLEAN))
    status, _, err = cli("check", ".", "--base=main")
    assert (status, "add --recursive" in err) == (2, True)


def test_recursive_takes_a_file(cli, tmp_path):
    write(tmp_path, LEAKY)
    assert cli("check", "--recursive", "core.py").status == 1


def test_recursive_runs_a_policy_that_guards_only_a_symbol_in_the_path(cli, tmp_path):
    write(tmp_path, below("a", scope_of("shop.dates.today") | {"shop/dates.py": LEAK}) | below("b", CLEAN))
    assert paths(report(cli, "--recursive", "a/shop", "b/core.py")["findings"]) == ["a/shop/dates.py"]


def test_recursive_says_so_if_no_policy_guards_the_paths(cli, tmp_path):
    write(tmp_path, below("a", CLEAN | {"app/x.py": ""}) | below("b", CLEAN | {"app/x.py": ""}))
    status, _, err = cli("check", "--recursive", "a/app", "b/app")
    assert (status, "no scope holds a module" in err) == (2, True)


@pytest.mark.parametrize(
    ("before", "rules"),
    [("# start = time.monotonic()  ", ["time", "unused-waiver"]), ("# noqa: E501  ", []), ("", [])],
)
def test_a_waiver_that_is_commented_out_with_its_line_covers_nothing(cli, tmp_path, before, rules):
    source = LEAK.replace("    return", f"    {before}# authority: allow[time] a metric\n    return")
    write(tmp_path, CLEAN | {"core.py": source})
    assert sorted(each["rule"] for each in report(cli)["findings"]) == rules
