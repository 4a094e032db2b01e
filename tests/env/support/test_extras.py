import importlib
import sys

import pytest


@pytest.mark.parametrize(
    ("adapter", "library", "command"),
    [
        ("escoba_env.openspiel", "pyspiel", "pip install open_spiel"),
        ("escoba_agents.openspiel", "pyspiel", "pip install open_spiel"),
        ("escoba_agents.sb3", "sb3_contrib", "pip install sb3-contrib"),
    ],
)
def test_a_missing_library_gives_the_install_command(adapter, library, command, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, adapter, raising=False)
    with pytest.raises(ModuleNotFoundError, match=command):
        importlib.import_module(adapter)
