import os
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from escoba_agents._cli import main

STUCK = """
import time
class Bot:
    def act(self, view):
        print("thinking", flush=True)
        time.sleep(600)
"""


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_stops_the_server_even_while_a_bot_thinks(tmp_path):
    (tmp_path / "bot.py").write_text(STUCK)
    words = ["serve", "stuck=bot.py:Bot", "--port", "0", "--seed", "1"]
    with (
        ThreadPoolExecutor(1) as pool,
        subprocess.Popen(
            [sys.executable, "-m", "escoba_agents", *words],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # A test run in the background would otherwise hand down an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as server,
    ):
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            client = httpx.Client(base_url=f"{address}api/", timeout=300, trust_env=False)
            game = client.post("games", json={"rules": {}, "opponents": ["stuck"]}).json()["id"]
            client.post(f"games/{game}/move", json={"step": 1, "move": "3b"})
            waiting = pool.submit(client.post, f"games/{game}/advance", json={"step": 2})
            assert server.stdout.readline() == "thinking\n"
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 0
        finally:
            server.kill()
        assert "Traceback" not in server.stderr.read()
        assert waiting.result().json() == {"error": "the server is stopping"}


def test_a_port_in_use_gets_one_clear_line(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--port", str(taken.getsockname()[1])]) == 2
    assert "choose another with --port" in capsys.readouterr().err


def test_without_the_web_extra_the_error_says_how_to_install_it(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    monkeypatch.delitem(sys.modules, "escoba_agents._ui.web.server", raising=False)
    assert main(["serve"]) == 2
    assert 'pip install ".[web]"' in capsys.readouterr().err
