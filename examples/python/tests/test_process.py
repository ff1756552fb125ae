import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import bestreply
from bestreply import Game

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")

ENDLESS = "for a in 1..100000 {\nfor b in 1..100000 {\nassert a > 0\n}\n}"


@contextlib.contextmanager
def interrupted_after(seconds: float) -> Iterator[None]:
    timer = threading.Timer(seconds, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        yield
    timer.join()


def wait_until_gone(pid: int) -> None:
    for _ in range(600):
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
        if state[:1] in ("", "Z"):
            return
        time.sleep(0.05)
    os.kill(pid, signal.SIGKILL)
    pytest.fail("the process lives on")


def test_ctrl_c_stops_the_work_and_keeps_the_session(game: Game) -> None:
    with interrupted_after(0.2):
        game.run("param kept = 7\n" + ENDLESS)
    assert game.eval("kept") == 7


def test_ctrl_c_in_the_middle_of_a_line_confuses_nothing(game: Game) -> None:
    numbers = np.arange(300_000.0)
    for k, seconds in enumerate(np.random.default_rng(3).uniform(0.001, 0.1, 25)):
        with interrupted_after(seconds):
            while True:
                game.set(data=numbers)
                game.eval("data")
        assert game.eval(str(k)) == k


def test_a_time_out_keeps_the_session() -> None:
    with Game(timeout=0.5, threads=1) as game:
        with pytest.raises(bestreply.NoAnswer, match="time limit"):
            game.run(ENDLESS)
        assert game.eval("1") == 1


@pytest.mark.parametrize("memory", ["50MB", 5e7])
def test_the_memory_limit_keeps_the_session(memory: str | float) -> None:
    with Game(memory=memory) as game:
        with pytest.raises(bestreply.ScriptError, match="more memory than the limit, 50 MB"):
            game.eval("sum(ones(2e7))")
        assert game.eval("sum(ones(1e6))") == 1e6


def test_a_process_that_dies_is_a_clear_error(game: Game) -> None:
    threading.Timer(0.1, os.kill, (game.pid, signal.SIGKILL)).start()
    for _ in range(2):
        with pytest.raises(bestreply.EngineError, match="killed by signal 9"):
            game.run(ENDLESS)
    assert game.closed


def test_a_wrong_command_is_a_clear_error(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("BESTREPLY", str(tmp_path / "old"))
    with pytest.raises(bestreply.EngineError, match="cannot find"):
        Game()
    (tmp_path / "old").write_text("#!/bin/sh\necho cannot read serve >&2\nexit 2\n")
    (tmp_path / "old").chmod(0o700)
    with pytest.raises(bestreply.EngineError, match=r"(?s)status 2.*cannot read serve.*same version"):
        Game()


def test_a_game_that_is_dropped_ends_its_process() -> None:
    wait_until_gone(Game().pid)


def test_closing_ends_another_threads_call(game: Game) -> None:
    threading.Timer(0.2, game.close).start()
    with pytest.raises(bestreply.Error):
        game.run(ENDLESS)
    wait_until_gone(game.pid)


@pytest.mark.parametrize("work", ["input()", f"game.run({ENDLESS!r})"], ids=["idle", "busy"])
def test_no_process_outlives_a_parent_that_is_killed(work: str) -> None:
    program = f"import bestreply\ngame = bestreply.Game()\nprint(game.pid, flush=True)\n{work}"
    package = Path(bestreply.__file__).parents[1]
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", program], cwd=package, stdin=pipe, stdout=pipe) as parent:
        assert parent.stdout
        pid = int(parent.stdout.readline())
        time.sleep(0.2)
        parent.kill()
    wait_until_gone(pid)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_leaves_the_game_to_its_parent(game: Game) -> None:
    child = os.fork()
    if child == 0:
        try:
            game.eval("1")
        except bestreply.EngineError:
            game.close()
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert game.eval("2") == 2


def test_threads_get_their_own_answers(game: Game) -> None:
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(game.eval, map(str, range(200)))) == list(range(200))
