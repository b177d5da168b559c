import tomllib

import pytest

from tests.guards.surface.projects import POLICY, write

PURE = "def double(n):\n    return 2 * n\n"
IMPURE = "def say():\n    print()\n"
SHOP = {
    "src/shop/__init__.py": "",
    "src/shop/pricing/__init__.py": "",
    "src/shop/pricing/quote.py": PURE,
    "src/shop/empty/__init__.py": "",
    "src/shop/web/__init__.py": "",
    "src/shop/web/views.py": IMPURE,
    "src/shop/web/forms.py": PURE,
    "tests/test_shop.py": PURE,
}


def own_scopes(root):
    scopes = tomllib.loads((root / "authority-guard.toml").read_text())["scope"]
    assert all(scope.pop("follow-types") for scope in scopes)
    return scopes


def test_it_proposes_the_largest_clean_packages(cli, tmp_path):
    write(tmp_path, SHOP)
    status, out, _ = cli("init")
    assert (status, own_scopes(tmp_path)) == (0, [{"modules": ["shop.pricing", "shop.web.forms"]}])
    assert "shop.web.views  console" in out
    assert cli("check").status == 0


def test_tests_inside_a_clean_package_need_no_entry(cli, tmp_path):
    write(
        tmp_path,
        {**SHOP, "src/shop/pricing/tests/__init__.py": "", "src/shop/pricing/tests/test_a.py": IMPURE},
    )
    cli("init")
    assert own_scopes(tmp_path) == [{"modules": ["shop.pricing", "shop.web.forms"]}]
    assert cli("check").status == 0


def test_a_file_that_does_not_parse_is_named_and_left_out(cli, tmp_path):
    write(tmp_path, {**SHOP, "src/shop/pricing/old.py": "print 'old'\n"})
    assert "Not checked: src/shop/pricing/old.py" in cli("init").out
    assert own_scopes(tmp_path) == [{"modules": ["shop.pricing.quote", "shop.web.forms"]}]
    assert cli("check").status == 0


@pytest.mark.parametrize(
    "old",
    [
        b"# mine\n[project]\nname  =  'shop'  # aligned\n\n[tool.ruff]\n\n[build-system]\nrequires = []",
        b"\xef\xbb\xbf[project]\r\nname = 'shop'\r\n",
    ],
    ids=["comments", "bom-crlf"],
)
def test_pyproject_keeps_every_byte_and_its_mode(cli, tmp_path, old):
    pyproject = write(tmp_path, {**SHOP, "pyproject.toml": old}) / "pyproject.toml"
    pyproject.chmod(0o640)
    assert cli("init").status == 0
    new = pyproject.read_bytes()
    assert new.startswith(old)
    assert new.count(b"\r\n") == (new.count(b"\n") if b"\r\n" in old else 0)
    assert pyproject.stat().st_mode & 0o777 == 0o640
    assert cli("check").status == 0


def test_a_pyproject_that_cannot_take_a_table_is_left_alone(cli, tmp_path):
    write(tmp_path, {**SHOP, "pyproject.toml": "tool = { ruff = {} }\n"})
    assert "authority-guard.toml" in cli("init").out
    assert cli("check").status == 0


@pytest.mark.parametrize("file", ["authority-guard.toml", "pyproject.toml"])
def test_it_never_overwrites_a_policy(cli, tmp_path, file):
    old = POLICY if file != "pyproject.toml" else "[tool.authority-guard]\n"
    write(tmp_path, {**SHOP, file: old})
    status, _, err = cli("init")
    assert (status, "never overwrites" in err) == (2, True)
    assert [path.read_text() for path in tmp_path.glob("*.toml")] == [old]


def test_code_that_is_clean_once_imported_gets_a_scope_of_its_own(cli, tmp_path):
    tainted = "from shop import KEY\n\n\ndef key():\n    return KEY\n"
    files = {"src/shop/__init__.py": "import os\nKEY = os.getenv('K')\n", "src/shop/keys.py": tainted}
    write(tmp_path, {**SHOP, **files, "src/maths.py": PURE})
    assert "(with `allow-import-time`)" in cli("init").out
    assert own_scopes(tmp_path) == [
        {"modules": ["maths"]},
        {"modules": ["shop.pricing", "shop.web.forms"], "allow-import-time": ["shop.__init__"]},
    ]
    assert cli("check").status == 0
    write(tmp_path, {"src/shop/pricing/quote.py": f"print()\n{PURE}"})
    assert cli("check").status == 1


def test_when_nothing_is_clean_it_names_the_nearest_and_the_way_in(cli, tmp_path):
    write(tmp_path, {"talk.py": IMPURE})
    status, out, _ = cli("init")
    assert (status, list(tmp_path.glob("*.toml"))) == (1, [])
    assert "talk  console" in out
    assert "init MODULE" in out
    assert "1 finding" in cli("init", "talk").out
    assert [cli(command).status for command in ("check", "baseline", "check")] == [1, 0, 0]


def test_a_misspelt_module_writes_nothing(cli, tmp_path):
    write(tmp_path, SHOP)
    status, _, err = cli("init", "shop.prcing")
    assert (status, list(tmp_path.glob("*.toml"))) == (2, [])
    assert "did you mean 'shop.pricing'" in err
