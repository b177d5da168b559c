import pytest

from kernel.cli import main


@pytest.fixture
def cli(capsys):
    """Run a command. Returns its status, and what it printed on either stream."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, "".join(capsys.readouterr())

    return run
