"""Rules that hold only in a scope that asks for them."""

from types import SimpleNamespace

import pytest

from guards.catalogue import Concern, standard_catalogue
from guards.catalogue.behaviour import standard_behaviour
from guards.infer import values as v
from guards.infer.cases import Cases

ENCODING = (Concern.DEFAULT_ENCODING, "environment")
FILE_TIMES = (Concern.FILE_TIMES, "time")
TEMPORARY = (Concern.TEMPORARY_NAMES, "random")
NAIVE = (Concern.NAIVE_DATETIMES, "environment")


def broken(name, *positional, **keywords):
    """The second rules that a call breaks. `Type:member` names a member of an instance."""
    catalogue = standard_catalogue()
    entry = catalogue.member(*name.split(":")) if ":" in name else catalogue.lookup(name)
    passed = [*((None, each) for each in positional), *keywords.items()]
    arguments = tuple(
        v.Argument(v.only(v.Text(each) if isinstance(each, str) else each), keyword)
        for keyword, each in passed
    )
    inference = SimpleNamespace(
        outside=SimpleNamespace(behaviour=standard_behaviour()),
        items=SimpleNamespace(take=None),
        matching=SimpleNamespace(spread=list),
    )
    return [(each.concern, each.rule) for each in Cases(inference).second_rules(entry, arguments)]


@pytest.mark.parametrize(
    ("call", "keywords", "expected"),
    [
        (("builtins.open", "a"), {}, [ENCODING]),
        (("builtins.open", "a", "w"), {"encoding": v.NONE}, [ENCODING]),
        (("builtins.open", "a", "w"), {"encoding": "utf-8"}, []),
        (("io.open", "a", "r+b"), {}, []),
        (("pathlib.Path:open", "wb"), {}, []),
        (("pathlib.Path:read_text",), {}, [ENCODING]),
        (("pathlib.Path:write_text", "a", "utf-8"), {}, []),
        (("gzip.open", "a"), {}, []),
        (("gzip.open", "a", "rt"), {}, [ENCODING]),
        (("subprocess.run", "a"), {}, []),
        (("subprocess.run", "a"), {"text": v.TRUE}, [ENCODING]),
        (("tempfile.mkdtemp",), {}, [TEMPORARY]),
        (("tempfile.NamedTemporaryFile", "w"), {}, [TEMPORARY, ENCODING]),
        (("tempfile.TemporaryFile",), {}, []),
        (("posixpath.getmtime", "a"), {}, [FILE_TIMES]),
        (("os.path.getsize", "a"), {}, []),
        (("os.stat_result:st_mtime_ns",), {}, [FILE_TIMES]),
        (("os.stat_result:st_size",), {}, []),
        (("tarfile.TarFile:add", "a"), {}, [FILE_TIMES]),
        (("zipfile.ZipFile:write", "a"), {}, [FILE_TIMES]),
        (("datetime.datetime:timestamp",), {}, [NAIVE]),
        (("datetime.datetime:astimezone", v.HANDED_IN), {}, [NAIVE]),
        (("datetime.aware:timestamp",), {}, []),
        (("datetime.aware:astimezone", v.HANDED_IN), {}, []),
    ],
)
def test_second_rules(call, keywords, expected):
    assert broken(*call, **keywords) == expected


def test_a_second_rule_leaves_the_first_as_it_is():
    catalogue = standard_catalogue()
    assert catalogue.lookup("os.path.getmtime").rule == "filesystem"
    assert catalogue.member("datetime.datetime", "timestamp").rule is None


def test_each_telltale_has_a_second_rule():
    telltales = standard_behaviour().telltales_on_request
    assert "st_mtime" in telltales
    assert all(standard_catalogue().member(owner, name).on_request for name, owner in telltales.items())
