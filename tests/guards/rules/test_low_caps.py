"""With one cap at its lowest, a small case meets what only large code otherwise does."""

from dataclasses import replace
from pathlib import Path

import pytest

from guards.infer import widening
from tests.guards.rules.harness import POLICY, check, read_cases, rules
from tests.guards.rules.test_corpus import CASES

WRITTEN = (read_cases(each) for each in Path(__file__).with_name("cases").glob("*.txt"))
BY_NAME = {name: (files, policy) for each in WRITTEN for name, files, policy in each}
BY_NAME |= {each["name"]: (each["files"], POLICY) for each in CASES}

KEPT = [
    ("summary", "generator-yield-from-leak"),
    ("summary", "groupby-merge-paths-leak"),
    ("summary_pending", "role-closure-leak"),
    ("pending", "exception-carries-set-leak"),
    ("pending", "part passes a path back, attribute"),
    ("pending", "strategy lists a set, argument"),
    ("pending", "an order is returned beside a recursive structure"),
    ("pending", "a None seed in an object that vars unpacks"),
    ("pending", "a mapping of a set's keys is unpacked"),
    ("argument_steps", "a-reconcile-key-union"),
    ("steps", "cached-set-feeds-first-fit-leak"),
    ("relayed", "strategy gives a shared one back"),
    ("depth", "a path comes from a function in a nested table that is passed to a helper"),
    ("depth", "a function in the metadata of a field"),
    ("depth", "a callback result two containers deep"),
    ("steps", "container-factories-resolve-each-other-leak"),
    ("values", "a set comes from a method of an annotated attribute"),
    ("values", "a field that __set_name__ collects"),
    ("relays", "one callback takes an item of what another returned"),
    ("depth", "imp-class-decorator-calls-hook"),
    ("depth", "a loader makes the classes in the annotations of a record"),
    ("depth", "a namespace from shared defaults holds a None seed"),
    ("pending", "metaclass-registry-import-3"),
    ("pending", "label-chainmap-leak"),
    ("pending", "a None seed in a record that asdict unpacks"),
    ("specialisations", "a closure that a module keeps changes the argument of its maker"),
    ("objects", "call-methodtype-shifts-args"),
    ("values", "reduce-accumulator-leak"),
    ("values", "set order from a helper visitor method"),
    ("values", "plugins in a loop list a set"),
]


@pytest.mark.parametrize(("cap", "name"), KEPT)
def test_the_case_keeps_its_rules(tmp_path, monkeypatch, cap, name):
    found = set(rules(check(tmp_path, *BY_NAME[name])))
    monkeypatch.setattr(widening, "CAPS", replace(widening.CAPS, **{cap: 1}))
    assert found
    assert found <= set(rules(check(tmp_path, *BY_NAME[name])))
