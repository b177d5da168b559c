"""Which policy judges a change, and what `--base` does when it cannot tell."""

import pytest

from guards.policy import globs
from guards.policy.reading import KEYS
from guards.rules import strictness
from guards.rules.contracts.configuration import Configuration
from guards.rules.contracts.strictness import Contracts
from tests.guards.gate.edits import OWN, assert_finds, branch, edit, judged
from tests.guards.surface.projects import POLICY, commit, git, write

LOCKED = f"{POLICY}locked = true\n"
PURE = "def double(n):\n    return 2 * n\n"
CLOCK = "+import time\ndef now():\n    return time.time()"
LAX = f'{LOCKED}allow = ["time"]\n'
CONTRACTS = """\
[importlinter]
root_packages = core
include_external_packages = True
[importlinter:contract:a]
name = No os
type = forbidden
source_modules = core
forbidden_modules = os
"""


def test_every_key_is_classed():
    assert sorted([*strictness.POLICY_KEYS, *strictness.SCOPE_KEYS]) == sorted(KEYS)


@pytest.mark.parametrize("how", [["src/core"], ["--recursive"], []])
def test_a_nearer_policy_does_not_take_over(cli, tmp_path, monkeypatch, how):
    branch(tmp_path, {OWN: LOCKED, "src/core/__init__.py": PURE})
    edit(tmp_path, {f"src/{OWN}": LAX, "src/core/__init__.py": CLOCK})
    if how == ["--recursive"]:
        edit(tmp_path, {OWN: None})
    monkeypatch.chdir(tmp_path if how else tmp_path / "src")
    assert_finds(judged(cli, *how), ["weakened-gate: `allow` now covers 'time'"])


def test_a_second_policy_beside_the_first(cli, tmp_path):
    shared = LOCKED.replace("[[", "[[tool.authority-guard.")
    branch(tmp_path, {"pyproject.toml": shared, "core.py": PURE})
    edit(tmp_path, {OWN: LAX})
    assert cli("check", "--base", "main").status == 2
    edit(tmp_path, {"pyproject.toml": ""})
    assert_finds(judged(cli), ["`allow` now covers"])
    assert_finds(judged(cli, "--config", OWN), ["`allow` now covers"])


def test_a_deleted_policy_still_locks(cli, tmp_path):
    branch(tmp_path, {f"a/{OWN}": LOCKED, "a/core.py": PURE, f"b/{OWN}": POLICY, "b/core.py": PURE})
    edit(tmp_path, {f"a/{OWN}": None})
    assert_finds(judged(cli, "--recursive"), ["no longer guards core.py"])
    assert_finds(judged(cli, "a/core.py"), ["`locked` is turned off"])


def test_a_new_project_below_a_locked_one_is_free(cli, tmp_path):
    branch(tmp_path, {OWN: LOCKED, "core.py": PURE})
    edit(tmp_path, {f"new/{OWN}": LAX, "new/core.py": "N = 1\n"})
    assert judged(cli, "new") == judged(cli, "--recursive") == []


def test_other_roots_under_the_same_names(cli, tmp_path):
    branch(tmp_path, {OWN: f'roots = ["src"]\n{LOCKED}', "src/core.py": PURE})
    edit(tmp_path, {OWN: ("src", "decoy"), "decoy/core.py": PURE})
    assert_finds(judged(cli), ["no longer guards src/core.py"])
    edit(tmp_path, {"src/core.py": None})
    assert judged(cli) == []


def test_a_renamed_package_keeps_its_lock(cli, tmp_path):
    waived = f"{CLOCK[1:]}  # authority: allow[time] old\n"
    branch(tmp_path, {OWN: LOCKED, "core/a.py": waived})
    edit(tmp_path, {OWN: ("core", "domain"), "core/a.py": "->domain/a.py"})
    assert judged(cli) == []
    edit(tmp_path, {"domain/b.py": "def ask():\n    return input()  # authority: allow[console] needed\n"})
    assert_finds(judged(cli), ["a waiver now hides a use of builtins.input"])


@pytest.mark.parametrize("old", ["api/", ""])
def test_a_project_that_moves_keeps_its_lock_and_its_pins(cli, tmp_path, old):
    branch(tmp_path, {f"{old}{OWN}": f'{LOCKED}pinned = ["core.a.double"]\n', f"{old}core/a.py": PURE})
    edit(tmp_path, {f"{old}{each}": f"->backend/{each}" for each in (OWN, "core/a.py")})
    assert judged(cli, "backend") == []
    edit(tmp_path, {f"backend/{OWN}": '+allow = ["time"]', "backend/core/a.py": ("2 * n", "3 * n")})
    assert_finds(judged(cli, "backend"), ["`allow` now covers 'time'", "core.a.double is pinned"])


def test_a_policy_behind_an_absolute_link(cli, tmp_path):
    write(tmp_path, {"settings/policy.toml": LOCKED})
    (tmp_path / OWN).symlink_to(tmp_path / "settings/policy.toml")
    edit(branch(tmp_path, {"core/a.py": PURE}), {"settings/policy.toml": LAX})
    assert_finds(judged(cli), ["`allow` now covers 'time'"])


@pytest.mark.parametrize("pattern", ["packs", "packs/", "/packs/**"])
def test_each_way_to_bar_a_folder(cli, tmp_path, pattern):
    branch(tmp_path, {OWN: f'{LOCKED}never-with = ["{pattern}"]\n', "core/a.py": PURE})
    edit(tmp_path, {"packs/a.txt": "a"})
    assert judged(cli) == []
    edit(tmp_path, {"core/a.py": ("2 * n", "n + n")})
    assert_finds(judged(cli), ["touches packs/a.txt"])


def test_a_workflow_that_is_pinned_and_locked(cli, tmp_path):
    flow = """\
        from temporalio import activity, workflow
        @activity.defn
        async def send():
            return 1
        @workflow.defn
        class Order:
            @workflow.run
            async def run(self):
                return await workflow.execute_activity(send)
        @workflow.defn
        class Other:
            @workflow.run
            async def run(self):
                return 5
    """
    scope = '[[scope]]\nprofile = "temporal"\nlocked = true\npinned = ["flows.Order"]\n'
    branch(tmp_path, {OWN: scope, "flows.py": flow})
    edit(tmp_path, {"flows.py": ("return 1", "return 2")})
    assert judged(cli) == []
    edit(
        tmp_path,
        {
            "flows.py": (
                "(send)",
                "(send, 3)",
                "@workflow.defn\nclass Other:\n    @workflow.run",
                "class Other:",
            )
        },
    )
    assert_finds(judged(cli), ["has changed in flows.Order.run", "no longer guards Other"])


def test_a_profile_that_guards_only_workflows(cli, tmp_path):
    flow = "from temporalio import workflow\n@workflow.defn\nclass A:\n    def run(self): ...\n"
    branch(tmp_path, {OWN: LOCKED, "core.py": flow + PURE})
    edit(tmp_path, {OWN: '+profile = "temporal"'})
    assert_finds(judged(cli), ["no longer guards core.py", "`profile` no", "`allow` now covers 'console'"])


def test_the_merge_base_decides_and_nothing_is_touched(cli, tmp_path):
    branch(tmp_path, {OWN: LAX, "core.py": PURE})
    git(tmp_path, "switch", "-q", "main")
    commit(tmp_path, {OWN: LOCKED})
    git(tmp_path, "switch", "-q", "change")
    commit(tmp_path, {"core.py": PURE + CLOCK[1:]})
    assert judged(cli) == []
    commit(tmp_path, {OWN: LAX.replace('"time"', '"time", "random"')})
    edit(tmp_path, {OWN: LAX})

    def state():
        return (tmp_path / ".git/index").read_bytes(), (tmp_path / OWN).read_text(), git(tmp_path, "reflog")

    before = state()
    assert judged(cli) == []
    assert_finds(judged(cli, "--rev", "HEAD"), ["`allow` now covers 'random'"])
    assert state() == before


def test_a_base_without_the_keys_binds_nothing(cli, tmp_path):
    branch(tmp_path, {"core.py": PURE})
    edit(tmp_path, {OWN: f'{LAX}pinned = ["core.double"]\nnever-with = ["*.toml"]', "core.py": CLOCK})
    assert judged(cli) == []
    git(tmp_path, "branch", "-f", "main", commit(tmp_path, {OWN: POLICY}))
    edit(tmp_path, {OWN: LAX})
    assert judged(cli) == []


@pytest.mark.parametrize(
    ("text", "cause"), [("[[scope]\n", "is not valid TOML"), (f"{LOCKED}alow = []", "unknown key 'alow'")]
)
def test_a_base_whose_policy_is_bad(cli, tmp_path, text, cause):
    branch(tmp_path, {OWN: text, "core.py": PURE})
    edit(tmp_path, {OWN: POLICY})
    status, _, err = cli("check", "--base", "main")
    assert (status, "at the merge base" in err, f" {OWN}: " in err, cause in err) == (2, True, True, True)
    status, out, _ = cli("check", "--base", "main", "--accept-weakening")
    assert (status, "nothing was compared" in out) == (0, True)


def test_a_bad_ref_and_a_missing_merge_base(cli, tmp_path):
    commit(tmp_path, {OWN: LOCKED, "core.py": PURE})
    git(tmp_path, "switch", "-q", "--orphan", "apart")
    commit(tmp_path, {OWN: LOCKED, "core.py": PURE}, "Another start")
    for ref in ("nowhere", "main"):
        status, _, err = cli("check", "--base", ref)
        assert (status, f"--base {ref}: not a commit that shares history" in err) == (2, True)


def test_a_file_of_which_the_scope_holds_a_symbol(cli, tmp_path):
    scope = '[[scope]]\nmodules = ["core.double"]\nonly-with = []\nnever-with = ["*.txt"]\n'
    branch(tmp_path, {OWN: scope, "core.py": PURE})
    edit(tmp_path, {"core.py": ("2", "3"), "pack.txt": "x"})
    assert_finds(judged(cli), ["the uncommitted change touches", "since the merge base touches"])


def test_contracts(cli, tmp_path):
    branch(tmp_path, {OWN: f'contracts = "c.ini"\n{LOCKED}', "c.ini": CONTRACTS, "core/__init__.py": PURE})
    edit(tmp_path, {"c.ini": ("No os", "Pure", "= os", "=\n  sys\n  os")})
    assert judged(cli) == []
    edit(tmp_path, {"core/__init__.py": "+import os  # authority: allow[import-contract] needed"})
    assert_finds(judged(cli), ["a waiver now hides a use of os (import-contract)"])
    edit(
        tmp_path, {"c.ini": f"{CONTRACTS}ignore_imports = core -> os", "core/__init__.py": f"{PURE}import os"}
    )
    assert_finds(judged(cli), ["'No os' now has 'core->os' in `ignore_imports`"])
    edit(tmp_path, {OWN: f'contracts = "c.ini"\nparent-imports = false\n{LOCKED}'})
    assert_finds(judged(cli), ["`ignore_imports`", "`parent-imports` is turned off"])
    edit(tmp_path, {OWN: LOCKED})
    assert_finds(judged(cli), ["the contract 'No os' is removed"])


@pytest.mark.parametrize(
    ("old", "new", "loosens"),
    [
        ({"layers": ["a", "core"]}, {"layers": ["a", "b", "core"]}, False),
        ({"layers": ["a", "core"]}, {"layers": ["core", "a"]}, True),
        ({"layers": ["a | core"]}, {"layers": ["a : core"]}, True),
        ({"layers": ["a", "gone", "core"]}, {"layers": ["a", "core"]}, False),
        ({"layers": ["a", "b"]}, {"layers": ["b", "a"]}, False),
        ({"layers": ["core"], "exhaustive": "True"}, {"layers": ["core"]}, True),
        ({"source_modules": ["core.a"]}, {"source_modules": ["core"]}, False),
        ({"source_modules": ["core"]}, {"source_modules": ["core.a"]}, True),
        ({"modules": ["core"]}, {"modules": ["core"], "allow_indirect_imports": "True"}, True),
    ],
)
def test_what_loosens_a_contract(old, new, loosens):
    contracts = Contracts(is_locked=lambda name: name.startswith("core"), is_gone="gone".__eq__)
    before, after = (
        Configuration({"root_packages": ["core"]}, [{"type": "t", **each}]) for each in (old, new)
    )
    assert bool(list(contracts.loosened(before, after))) is loosens


@pytest.mark.parametrize(
    ("wide", "narrow"), [("a/**", "a/*/b"), ("a/*", "a/*.py"), ("**/b", "a/**/b"), ("a/", "a/b/"), ("*", "?")]
)
def test_a_glob_covers_a_narrower_one_and_not_the_reverse(wide, narrow):
    assert (globs.covers(wide, narrow), globs.covers(narrow, wide)) == (True, False)
