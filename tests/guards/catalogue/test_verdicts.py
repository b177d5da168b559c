"""Entries that are easy to get wrong, through the whole guard. Most leaks have a clean neighbour."""

import re

import pytest

import guards

# The rules that an expression breaks, or "-" for none.
VERDICTS = """
time         time.strftime("%Y")
-            time.strftime("%Y", x)
environment  time.mktime(x)
-            time.gmtime(0)
environment  datetime.datetime.strptime(x, "%Y-%m-%d").timestamp()
-            datetime.datetime.strptime(x, "%Y-%m-%d%z").timestamp()
environment  datetime.datetime(2024, 1, 1).replace(day=2).timestamp()
-            datetime.datetime(2024, 1, 1).replace(tzinfo=datetime.UTC).timestamp()
environment  datetime.date(2024, 1, 1).strftime("%d %B")
-            datetime.date(2024, 1, 1).strftime("%d.%m")
-            datetime.datetime.min.time()
environment  calendar.month_name[1]
console      calendar.TextCalendar().prmonth(2024, 1)
-            calendar.Calendar().monthdatescalendar(2024, 1)
time         sched.scheduler()
-            sched.scheduler(x, x)
random       statistics.NormalDist().samples(3)
-            statistics.NormalDist().samples(3, seed=x)
random       random.Random(x).seed()
-            random.Random(x).choice([1, 2])
order        random.Random(x).choice(tuple({"a", "b"}))
state        decimal.getcontext()
-            decimal.localcontext()
time         uuid.uuid7()
environment  os.path.relpath(x)
-            os.path.normpath(os.fspath(x))
environment  posix.getcwd()
filesystem   pathlib.Path(x).parent.with_suffix(".a").is_file()
filesystem   ("a" / pathlib.Path(x)).parents[0].exists()
-            pathlib.Path(x).parent.name
filesystem   zipfile.ZipFile(x)
-            zipfile.ZipFile(io.BytesIO(x)).read("a")
time         zipfile.ZipFile(io.BytesIO(), "w").writestr("a", x)
-            zipfile.ZipFile(io.BytesIO(), "w").writestr(zipfile.ZipInfo("a"), x)
filesystem   tarfile.open(fileobj=x).extractall()
time         tarfile.open(fileobj=x, mode="w:gz")
-            tarfile.open(fileobj=x).getnames()
filesystem   wave.Wave_read(x)
filesystem   json.codecs.open(x)
filesystem   sorted(glob.glob(x))
-            copy.copy(x)
filesystem   xml.etree.ElementTree.parse(io.StringIO(x)).write("a")
-            xml.etree.ElementTree.parse(io.StringIO(x)).getroot()
environment  argparse.ArgumentParser().parse_args()
-            argparse.ArgumentParser().parse_args(x)
console      logging.getLogger("a").getChild("b").info(x)
-            logging.getLogger("a").addHandler(logging.NullHandler())
console      pprint.pprint(x)
-            pprint.pformat(x)
console      typing.reveal_type(x)
time         queue.Queue().get(timeout=1)
-            queue.Queue().get()
time         asyncio.sleep(1)
-            asyncio.gather(x, asyncio.Lock())
time         email.utils.make_msgid()
-            email.utils.formatdate(x, usegmt=True)
time         email.mime.text.MIMEText(x).as_string(unixfrom=True)
-            email.mime.text.MIMEText(x).as_string()
-            socket.inet_aton(x), socket.AF_INET, socket.timeout, http.HTTPStatus.OK
-            subprocess.CalledProcessError(1, x), signal.SIGINT, sys.exc_info(), sys.maxsize
order        json.dumps(list({"a", "b"}))
order        urllib.parse.urlencode({("a", 1), ("b", 2)})
random       numpy.random.default_rng()
-            numpy.random.default_rng(x).normal()
random       numpy.random.normal()
filesystem   numpy.zeros(3).tofile(x)
filesystem   pandas.DataFrame(x).dropna().to_csv("a")
-            pandas.read_csv(io.StringIO(x)).to_csv()
random       pandas.DataFrame(x)["a"].sample(3)
time         pandas.Timestamp("now")
time         pandas.Timestamp.now()
-            pandas.Timestamp("2024-01-01")
random       scipy.stats.norm(0, 1).rvs()
-            scipy.stats.norm.cdf(x), scipy.stats.norm.rvs(random_state=x)
time         dateutil.parser.parse(x)
-            dateutil.parser.isoparse(x)
time         pendulum.datetime(2024, 1, 1).add(days=1).is_past()
-            arrow.get(x).shift(days=1)
dynamic      yaml.load(x, Loader=x)
-            yaml.load(x, Loader=yaml.SafeLoader)
environment  django.conf.settings.DEBUG
time         django.utils.timezone.now()
-            django.utils.text.slugify(x), django.db.models.Q(a=1), django.db.IntegrityError()
database     sqlalchemy.create_engine(x)
-            sqlalchemy.select(sqlalchemy.func.random())
-            temporalio.workflow.random(), temporalio.workflow.time(), temporalio.workflow.now()
network      temporalio.client.Client.connect(x)
model        tensorflow.io.read_file(x)
-            openai.RateLimitError, requests.exceptions.Timeout
console      structlog.get_logger().bind(a=1).info(x)
-            structlog.get_logger()
"""

CASES = [tuple(line.split(maxsplit=1)) for line in VERDICTS.strip().splitlines()]


@pytest.fixture(scope="module")
def rules_by_case(tmp_path_factory):
    root = tmp_path_factory.mktemp("verdicts")
    source = ""
    for number, (_, expression) in enumerate(CASES):
        packages = sorted(set(re.findall(r"(?<![\w.\"%])([a-z]\w+)\.", expression)))
        source += f"def case_{number}(x):\n    import {', '.join(packages)}\n    return {expression}\n"
    (root / "cases.py").write_text(source)
    (root / "authority-guard.toml").write_text('[[scope]]\nmodules = ["cases"]\n')
    report = guards.check(root, cache=False)
    assert not report.errors
    return {
        expression: {each.rule for each in report.findings if each.symbol == f"cases.case_{number}"}
        for number, (_, expression) in enumerate(CASES)
    }


@pytest.mark.parametrize(("rule", "expression"), CASES)
def test_verdict(rules_by_case, rule, expression):
    assert rules_by_case[expression] == {rule} - {"-"}
