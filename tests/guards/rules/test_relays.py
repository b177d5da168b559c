"""What a part of an object is given can come back from it, though neither is known where the call stands."""

import pytest

from tests.guards.rules.harness import check, rules
from tests.guards.rules.test_width import KINDS

LIBRARY = """\
import pathlib, random
TABLE = []
def same(value): return value
class Part:
    def __init__(self, inner=None): self.inner = inner
    def same(self, value): return value
    def boxed(self, value): return {{"it": value}}
    def fill(self, rows, value): rows.append(value)
class Whole:
    def __init__(self, kept):
        self.kept, self.part = kept, {part}
    def of_argument(self, given): return {of_argument}
    def of_attribute(self): return {of_attribute}
    def filled(self, given):
        rows = []
        self.part.fill(rows, given)
        return rows[0]
"""
# The part, and a call that gives its argument back.
CALLS = {
    "a method": ("Part()", "self.part.same({})"),
    "a keyword": ("Part()", "self.part.same(value={})"),
    "a function": ("same", "self.part({})"),
    "a table": ("{'a': Part()}", "self.part.get('a').same({})"),
    "a part of a part": ("Part(Part())", "self.part.inner.same({})"),
    "a class": ("Part", "self.part().same({})"),
    "a container": ("Part()", "self.part.boxed({})['it']"),
    "two stages": ("Part()", "self.part.same(self.part.same({}))"),
    "each of a list": ("[Part()]", "[each.same({}) for each in self.part][0]"),
    "a list that it fills": ("Part()", "self.filled({})"),
}


@pytest.mark.parametrize(("part", "call"), CALLS.values(), ids=CALLS)
@pytest.mark.parametrize(("leak", "twin", "use", "rule"), KINDS.values(), ids=KINDS)
def test_an_argument_comes_back_and_only_to_its_own_caller(tmp_path, leak, twin, use, rule, part, call):
    library = LIBRARY.format(
        part=part, of_argument=call.format("given"), of_attribute=call.format("self.kept")
    )
    forms = ("Whole(1).of_argument({})", "Whole({}).of_attribute()")
    results = [form.format(value) for value in (leak, twin) for form in forms]
    functions = "".join(f"def f{n}(x): return {use.format(each)}\n" for n, each in enumerate(results))
    report = check(tmp_path, {"lib/parts.py": library, "core/a.py": f"from lib.parts import *\n{functions}"})
    assert set(rules(report)) == {rule}
    assert {each.symbol for each in report.findings} == {"core.a.f0", "core.a.f1"}
