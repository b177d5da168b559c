import re
from pathlib import Path

from tests.guards.gate.edits import branch
from tests.guards.surface.projects import write

PAGE = (Path(__file__).parents[3] / "docs/pull-requests.md").read_text(encoding="utf-8")


def test_the_worked_example_prints_what_the_page_shows(cli, tmp_path):
    *before, after = re.findall(r"```(?:toml|python)\n# (\S+)\n(.*?)```", PAGE, re.DOTALL)
    write(branch(tmp_path, dict(before)), dict([after]))
    runs = re.findall(r"^\$ authority-guard (.*?)\n(.*?)(?=^\$|^```)", PAGE, re.DOTALL | re.MULTILINE)
    done = [cli(*command.split()) for command, _ in runs]
    assert [each.out for each in done] == [shown for _, shown in runs]
    assert [each.status for each in done] == [0, 1, 1]
