"""A table that outside code hands to a function, in each convention for passing on arguments."""

import pytest

from tests.guards.rules.harness import check, rules

READER = "from rates import RATES\ndef f(zone): return RATES[zone]\n"
ADMIN = """\
import atexit, functools, sched
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.pool import ThreadPool
from threading import Thread, Timer
from rates import RATES
ARGS, OPTIONS, ALL = (RATES,), {"table": RATES}, [RATES]
def refresh(table): table["a"] = 2
def copy(source, target): target["a"] = source["a"]
def start(): """

WRITERS = [
    "sched.scheduler().enter(0, 1, refresh, (RATES,))",
    "sched.scheduler().enter(0, 1, refresh, argument=(RATES,))",
    "Timer(1, refresh, [RATES])",
    "Timer(1, refresh, [RATES], {})",
    "Timer(1, refresh, ARGS)",
    "Timer(1, refresh, (), {'table': RATES})",
    "Timer(1, functools.partial(copy, {}), (RATES,))",
    "Thread(None, refresh, None, (RATES,))",
    "Thread(args=(RATES,), target=refresh)",
    "Thread(target=refresh, kwargs=OPTIONS)",
    "Thread(target=copy, args=({},), kwargs=dict(target=RATES))",
    "ThreadPool().apply(refresh, kwds={'table': RATES})",
    "ThreadPool().starmap(copy, [({}, RATES)])",
    "ThreadPoolExecutor().map(refresh, ALL)",
    "ThreadPoolExecutor().map(copy, [{}], [RATES])",
    "ThreadPoolExecutor().submit(refresh, table=RATES)",
    "ThreadPoolExecutor(initializer=refresh, initargs=(RATES,))",
    "atexit.register(refresh, table=RATES)",
]
READERS = [
    "Timer(1, copy, (RATES, {}))",
    "Timer(1, refresh, (dict(RATES),))",
    "Thread(args=(RATES, {}), target=copy)",
    "Thread(target=copy, kwargs={'source': RATES, 'target': {}})",
    "Thread(target=refresh, args=([RATES],))",
    "ThreadPool().starmap(copy, [(RATES, {})])",
    "ThreadPoolExecutor().map(copy, [RATES], [{}])",
    "ThreadPoolExecutor().submit(copy, source=RATES, target={})",
    "ThreadPoolExecutor().submit(copy, [RATES], {})",
    "ThreadPoolExecutor().submit(refresh, {'table': RATES})",
]


def found(root, call):
    return rules(check(root, {"core.py": READER, "rates.py": 'RATES = {"a": 1}\n', "admin.py": ADMIN + call}))


@pytest.mark.parametrize("call", WRITERS)
def test_the_table_reaches_the_parameter_that_is_changed(tmp_path, call):
    assert found(tmp_path, call) == ["state"]


@pytest.mark.parametrize("call", READERS)
def test_the_table_is_only_read_or_copied(tmp_path, call):
    assert found(tmp_path, call) == []
