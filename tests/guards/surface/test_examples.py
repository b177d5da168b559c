"""Follows docs/examples.md as a reader would: each diff is applied, and each command's output compared."""

import re
import shlex
import shutil

import pytest

from tests.guards.surface.projects import CHECKOUT, git, write

PAGE = (CHECKOUT / "docs/examples.md").read_text(encoding="utf-8")
EXAMPLES = sorted(path.name for path in (CHECKOUT / "docs/examples").iterdir() if path.is_dir())


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_page_shows_what_happens(cli, tmp_path, name):
    shutil.copytree(CHECKOUT / "docs/examples" / name, tmp_path, dirs_exist_ok=True)
    (section,) = (section for section in PAGE.split("\n## ") if f"(examples/{name})" in section)
    statuses = []
    for language, body in re.findall(r"^```(\w+)\n(.*?)^```", section, re.DOTALL | re.MULTILINE):
        first, _, rest = body.partition("\n")
        if language == "diff":
            git(write(tmp_path, {"edit.diff": body.encode()}), "apply", "--unidiff-zero", "edit.diff")
        elif language == "console":
            status, out, err = cli(*shlex.split(first.removeprefix("$ authority-guard ")))
            assert out + err == rest
            statuses.append(status)
        else:
            assert rest in (tmp_path / first.removeprefix("# ")).read_text()
    assert (statuses[0], statuses[-1]) == (0, 1)
