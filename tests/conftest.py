import pytest

from escoba_agents._cli import main


@pytest.fixture
def escoba(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder, and return its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(command, *more):
        try:
            status = main([*command.split(), *map(str, more)])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
