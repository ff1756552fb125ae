"""One bestreply process, and the lines of JSON that pass to and from it."""

import contextlib
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from io import BufferedReader, FileIO
from typing import IO, Any, cast

from ._errors import EngineError, from_answer

PROTOCOL = 1
# Seconds that the process has to tidy up before it is killed.
GRACE = 3.0
# The first line break ends a request that was cut short.
CANCEL = b'\n{"op": "cancel"}\n'

Show = Callable[[dict[str, str]], None]


def find(executable: str | os.PathLike[str] | None) -> str:
    name = os.fspath(executable or os.environ.get("BESTREPLY") or "bestreply")
    found = shutil.which(name)
    if found is None:
        raise EngineError(
            f"cannot find the command {name}\n"
            "  Install it with go install ./cmd/bestreply and put it on PATH, or set BESTREPLY to its path."
        )
    return found


class Process:
    """Serves one call at a time, from any thread. It ends when it is closed or collected, or Python ends."""

    def __init__(self, command: Sequence[str]) -> None:
        self._ids = itertools.count(1)
        self._lock = threading.Lock()
        self._ended = "the game is closed"
        # A file, as a pipe that nobody reads would fill up.
        self._stderr = tempfile.TemporaryFile()
        # In a group of its own, the process does not hear the terminal's Ctrl-C.
        apart: dict[str, Any] = {"start_new_session": True}
        if sys.platform == "win32":
            apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
        try:
            self._child = subprocess.Popen(
                command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._stderr, **apart
            )
        except OSError as error:
            self._stderr.close()
            raise EngineError(f"cannot start {command[0]}: {error.strerror}") from error
        self._requests = cast(FileIO, self._child.stdin)
        self._answers = BufferedReader(cast(FileIO, self._child.stdout), 1 << 16)
        self._finalizer = weakref.finalize(self, _stop, self._child, self._stderr)
        _running.add(self)
        self._greet(command[0])

    def _greet(self, name: str) -> None:
        if not self._answers.readline().startswith(b'{"protocol": %d,' % PROTOCOL):
            raise self._failure(
                f"{name} did not start to serve protocol {PROTOCOL}",
                "Install the command and the Python package from the same version.",
            )

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def closed(self) -> bool:
        return not self._finalizer.alive

    def close(self) -> None:
        self._write(CANCEL)  # for a call that waits on another thread, and so keeps the pipe open
        self._finalizer()

    def call(self, show: Show, **request: object) -> Any:
        """Send a request, pass what it shows on, and give its result."""
        self._check_open()  # before the lock, which a fork may have copied while it was held
        with self._lock:
            self._check_open()
            number = next(self._ids)
            line = json.dumps({"id": number, "dir": os.getcwd(), **request}, ensure_ascii=False).encode()
            try:
                self._write(line + b"\n")
                answer = self._await(number, show)
            except BaseException:
                self._write(CANCEL)  # the next call skips what is left of the answer
                raise
        if "error" in answer:
            raise from_answer(answer["error"])
        return answer["result"]

    def _check_open(self) -> None:
        if self.closed:
            raise EngineError(self._ended)

    def _write(self, data: bytes) -> None:
        rest = memoryview(data)
        with contextlib.suppress(OSError, ValueError):  # the process has ended, as the next read will find
            while rest:
                rest = rest[self._requests.write(rest) :]

    def _await(self, number: int, show: Show) -> dict[str, Any]:
        mine = b'{"id": %d,' % number
        while True:
            line = self._read()
            if not line.startswith(mine):
                continue
            answer: dict[str, Any] = json.loads(line)
            if "output" not in answer:
                return answer
            show(answer["output"])

    def _read(self) -> bytes:
        with contextlib.suppress(ValueError):  # another thread has closed the stream
            line = self._answers.readline()
            if line.endswith(b"\n"):
                return line
        self._check_open()
        raise self._failure("the bestreply process ended", "Its declarations are lost. Load the game again.")

    def _failure(self, message: str, remedy: str) -> EngineError:
        """Close, and describe how the process ended."""
        status = _wait(self._child)
        message += f" (killed by signal {-status})" if status < 0 else f" (exit status {status})"
        self._stderr.seek(0)
        said = self._stderr.read(2000).decode(errors="replace").splitlines()
        self._ended = "\n  ".join([message, *said, remedy])
        self.close()
        return EngineError(self._ended, message=message, remedy=remedy)

    def disown(self) -> None:
        """Let go in a fork, whose copies of the pipes would keep the process alive."""
        if self._finalizer.detach():
            self._ended = "the game belongs to the process that was forked\n  Load it again in this one."
            self._child.returncode = 0  # it is not this process's to wait for
            _stop(self._child, self._stderr)


def _wait(child: "subprocess.Popen[bytes]") -> int:
    """Close the pipes, at which the process stops its work and exits."""
    for pipe in (child.stdin, child.stdout):
        if pipe is not None:
            pipe.close()
    try:
        return child.wait(GRACE)
    except subprocess.TimeoutExpired:
        child.kill()
        return child.wait()


def _stop(child: "subprocess.Popen[bytes]", stderr: IO[bytes]) -> None:
    _wait(child)
    stderr.close()


_running: "weakref.WeakSet[Process]" = weakref.WeakSet()


def _disown_all() -> None:
    for process in list(_running):
        process.disown()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_all)
