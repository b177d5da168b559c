import os

import pytest

from guards.cli import main
from tests.guards.surface.projects import Run


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process, in `tmp_path`."""
    monkeypatch.chdir(tmp_path)
    for name in [
        name for name in os.environ if name.startswith(("GIT_", "PRE_COMMIT", "AUTHORITY_GUARD_DEBUG"))
    ]:
        monkeypatch.delenv(name)

    def call(*arguments):
        status = main([str(argument) for argument in arguments])
        return Run(status, *capsys.readouterr())

    return call
