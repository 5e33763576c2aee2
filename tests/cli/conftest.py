import logging

import pytest

from curriculum_debias.cli import main


@pytest.fixture
def call_cli(monkeypatch, capsys):
    """Run a command in this process, and return its stdout, or its stderr if it is expected to fail."""

    def call(*arguments, succeeds=True):
        monkeypatch.setattr("sys.argv", ["curriculum-debias", *map(str, arguments)])
        monkeypatch.setattr(logging.getLogger("curriculum_debias"), "handlers", [])
        capsys.readouterr()
        try:
            status = main()
        except SystemExit as error:
            status = error.code
        output = capsys.readouterr()
        assert (status == 0) == succeeds, output.err
        assert succeeds or output.out == ""
        return output.out if succeeds else output.err

    return call
