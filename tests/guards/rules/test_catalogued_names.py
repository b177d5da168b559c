"""No idiom in the reader hides a name that the catalogue calls impure."""

import keyword

import pytest

from guards.catalogue import standard_catalogue
from guards.policy.rulebook import AUTHORITY_RULES
from tests.guards.rules.harness import check


def impure_names():
    catalogue = standard_catalogue()
    listed = {
        f"{owner}.{name}"
        for owner, table in catalogue.tables.items()
        for rule in AUTHORITY_RULES
        for name in table.get(rule, ())
        if name.isidentifier() and not keyword.iskeyword(name)
    }
    return sorted(name for name in listed if catalogue.lookup(name).kind != "module")


@pytest.mark.parametrize("arguments", ["", "a", "a, b"])
def test_each_is_found_however_it_is_called(tmp_path, arguments):
    names = {f"f{number}": name for number, name in enumerate(impure_names())}
    assert "os.replace" in names.values()
    source = "".join(
        f"def {function}(a, b):\n    import {name.partition('.')[0]}\n    return {name}({arguments})\n"
        for function, name in names.items()
    )
    found = {finding.symbol for finding in check(tmp_path, {"core.py": source}).findings}
    assert [name for function, name in names.items() if f"core.{function}" not in found] == []
