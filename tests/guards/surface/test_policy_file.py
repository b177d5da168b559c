import pytest

from guards.policy.model import Policy, PolicyError, Scope
from guards.policy.reading import find_policy, load_policy, require_policy
from tests.guards.surface.projects import POLICY, write

PYPROJECT = '[[tool.authority-guard.scope]]\nmodules = ["core"]\n'
EVERYTHING = """\
roots = ["src"]
trusted = ["shop.runtime.now"]
follow = ["h11"]
opaque-arguments = ["shop.jobs.enqueue"]
contracts = ".importlinter"

[authorities]
network = ["acme_sdk"]
x-packs = ["shop.packs"]

[[scope]]
modules = ["shop.pricing"]
exclude = ["shop.pricing.cli"]
allow = ["console", "x-packs"]
allow-import-time = ["shop"]
forbid-fields = ["answer", "*_score"]
frozen-records = true
static-tables = ["shop.pricing.rules.RULES"]
only-with = ["tests/**"]

[[scope]]
modules = ["shop.tax"]
only-with = []
"""


def load(root, text):
    return load_policy(write(root, {"authority-guard.toml": text}) / "authority-guard.toml")


@pytest.mark.parametrize(
    "data",
    [
        EVERYTHING.encode(),
        EVERYTHING.replace("\n", "\r\n").encode("utf-8-sig"),
        EVERYTHING.replace("\n", "\n\n").encode("utf-16"),
    ],
    ids=["plain", "bom-crlf", "utf-16"],
)
def test_every_key_is_read(tmp_path, data):
    pricing = Scope(
        modules=("shop.pricing",),
        exclude=("shop.pricing.cli",),
        allow=("console", "x-packs"),
        allow_import_time=("shop",),
        forbid_fields=("answer", "*_score"),
        frozen_records=True,
        static_tables=("shop.pricing.rules.RULES",),
        only_with=("tests/**",),
    )
    assert load(tmp_path, data) == Policy(
        directory=tmp_path,
        file="authority-guard.toml",
        scopes=(pricing, Scope(("shop.tax",), only_with=())),
        roots=("src",),
        trusted=("shop.runtime.now",),
        follow=("h11",),
        opaque_arguments=("shop.jobs.enqueue",),
        contracts=".importlinter",
        authorities=(("acme_sdk", "network"), ("shop.packs", "x-packs")),
    )


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "has no scope"),
        (f"trustd = []\n{POLICY}", "unknown key 'trustd'; did you mean 'trusted'?"),
        (
            f"{POLICY}frozen_records = true",
            "scope 1: unknown key 'frozen_records'; did you mean 'frozen-records'?",
        ),
        (f'{POLICY}trusted = ["a"]', "'trusted' belongs above the first [[scope]]"),
        (f'allow = ["time"]\n{POLICY}', "'allow' belongs in a [[scope]]"),
        (f'{POLICY}allow = ["tiem"]', "unknown rule 'tiem' in 'allow'; did you mean 'time'?"),
        (f'{POLICY}allow = ["x-undefined"]', "unknown rule 'x-undefined'"),
        (f'{POLICY}allow = ["mutable-record"]', "'allow' takes authorities"),
        (f'{POLICY}frozen-records = "yes"', "must be true or false"),
        ('[[scope]]\nmodules = "core"', 'write ["core"]'),
        ("[[scope]]\nmodules = [1]", "must be a list of strings"),
        ("[[scope]]\nmodules = []", "must name at least one module"),
        ('[[scope]]\nmodules = ["src/core"]', "not a dotted name"),
        ('trusted = ["lib.*"]\n[[scope]]\nmodules = ["core"]', "a name covers all below it"),
        ('[[scope]]\nmodules = ["core.a**"]', "`**` stands between dots"),
        ('[[scope]]\nprofile = "temporl"', "did you mean 'temporal'"),
        ('[[scope]]\nmodules = ["core"]\nallow = ["console:"]', "a dotted name after the colon"),
        ('[[scope]]\nmodules = ["core"]\nallow = ["consol:logging"]', "did you mean 'console'"),
        ('[[scope]]\nmodules = ["core"]\nentry-points = []', "'entry-points' is empty"),
        ('[scope]\nmodules = ["core"]', "double brackets"),
        (f"roots = []\n{POLICY}", "'roots' is empty"),
        (f'roots = ["a\\u0000b"]\n{POLICY}', "can have a NUL character"),
        (f'contracts = "a\\u0000b"\n{POLICY}', "can have a NUL character"),
        (f"contracts = true\n{POLICY}", "'contracts' must be a string"),
        (f"authorities = []\n{POLICY}", "'authorities' must be a table"),
        (f'[authorities]\nnetwrk = ["a"]\n{POLICY}', "did you mean 'network'?"),
        (f'[authorities]\npacks = ["a"]\n{POLICY}', "your own rules start with 'x-'"),
        (f'[authorities]\ntime = ["a"]\nx-b = ["a"]\n{POLICY}', "under both 'time' and 'x-b'"),
    ],
)
def test_a_fault_is_named_with_its_file(tmp_path, text, problem):
    (found,) = load(tmp_path, text).problems
    assert found.startswith("authority-guard.toml: ")
    assert problem in found


def test_all_faults_come_together(tmp_path):
    policy = load(tmp_path, f'folow = []\nroots = "src"\n{POLICY}allow = ["clock"]\n{POLICY}exclud = []')
    assert len(policy.problems) == 4


def test_the_nearest_policy_wins_and_a_bare_pyproject_is_passed_over(tmp_path):
    files = {
        "authority-guard.toml": POLICY,
        "a/pyproject.toml": PYPROJECT,
        "a/b/pyproject.toml": "[tool.ruff]",
    }
    write(tmp_path, files)
    policy = require_policy(tmp_path / "a/b")
    assert (policy.directory, policy.file, policy.scopes) == (
        tmp_path / "a",
        "pyproject.toml",
        (Scope(("core",)),),
    )
    assert find_policy(tmp_path) == tmp_path / "authority-guard.toml"


def test_a_file_of_its_own_may_keep_the_prefix(tmp_path):
    assert load(tmp_path, PYPROJECT) == load(tmp_path, POLICY)


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({}, "no policy in"),
        ({"authority-guard.toml": "[[scope]\n"}, "authority-guard.toml: is not valid TOML: .*line 1"),
        ({"authority-guard.toml": b"\n# caf\xe9"}, "authority-guard.toml:2: is not UTF-8"),
        ({"authority-guard.toml": POLICY, "pyproject.toml": PYPROJECT}, "keep one of them"),
        ({"pyproject.toml": PYPROJECT.replace("-", "_")}, r"rename \[tool.authority_guard\]"),
        ({"pyproject.toml": "[tool"}, "pyproject.toml: is not valid TOML"),
    ],
)
def test_a_policy_that_cannot_be_read_stops_the_run(tmp_path, files, problem):
    with pytest.raises(PolicyError, match=problem):
        require_policy(write(tmp_path, files))
