"""A few paths are traced within their corridors, and many by one search. Both must give the same ones."""

import random

import pytest

from guards.report import tracing
from guards.report.difference import compare
from guards.rules.survey import Entry, File, Link, Site, Survey, Use, spread

AUTHORITIES = [("time", f"clock{number}") for number in range(5)]


def some_survey(rng, size=40):
    def site(number):
        loads = number % 7 == 6
        links = [Link(rng.randrange(size), rng.randrange(3), dropped=rng.choice([0, 0, 5])) for _ in range(2)]
        uses = [Use(rng.randrange(5), 0, f"time:{number}")] if rng.random() < 0.25 and not loads else []
        return Site(f"m.f{number}", "m", loads, links, uses, 0, 0)

    sites = [*map(site, range(size))]
    spread(sites, 0)
    entries = {sites[at].symbol: Entry("m", [at], sites[at].called, sites[at].imported) for at in range(4, 8)}
    return Survey(AUTHORITIES, sites, entries, {"m": File("m.py", False, b"a\nb\n")})


@pytest.mark.parametrize("seed", range(40))
def test_a_corridor_holds_the_path_that_a_whole_search_finds(monkeypatch, seed):
    survey = some_survey(random.Random(seed))
    narrow = compare(Survey(), survey, (), bool)
    monkeypatch.setattr(tracing, "_FEW_REQUESTS", -1)
    assert narrow.gained and narrow == compare(Survey(), survey, (), bool)
