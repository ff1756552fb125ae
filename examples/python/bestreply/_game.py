"""A session of the engine."""

import os
import sys
from typing import TYPE_CHECKING, Any, NoReturn

from ._process import Process, find
from ._values import pack, unpack

if TYPE_CHECKING:
    import pandas


class Game:
    """Declarations, and the results that follow from them, in a bestreply process of their own.

    The command is `executable`, or else the one that BESTREPLY names, or else `bestreply` on PATH.
    `threads` is the most that it uses, and `timeout` the seconds that each call may take.
    `memory` is the most that it holds, in bytes or as text such as "2GB".
    """

    def __init__(
        self,
        *,
        executable: str | os.PathLike[str] | None = None,
        threads: int | None = None,
        timeout: float | None = None,
        memory: float | str | None = None,
    ) -> None:
        command = [find(executable), "serve"]
        for name, limit in (("threads", threads), ("timeout", timeout)):
            if limit is not None and not 0 < limit < 1e9:
                raise ValueError(f"{name} must be positive, or None for no limit")
        if threads is not None:
            command.append(f"--threads={threads:d}")
        if timeout is not None:
            command.append(f"--timeout={timeout:.9f}s")
        if memory is not None:
            command.append(f"--memory={memory}" if isinstance(memory, str) else f"--memory={memory:.0f}")
        self._process = Process(command)

    def run(self, text: str, *, name: str = "script") -> None:
        """Run statements as the prompt does, and show their reports and plots. Errors start with `name`."""
        self._process.call(_show, op="run", text=_source(text), name=name)

    def set(self, /, **params: object) -> None:
        """Override params, T or seed with numbers, truth values, text, or arrays or lists of those.

        The values beat every `param` line, later ones too, until `unset`. If one is refused, none is set.
        """
        packed = {}
        for name, value in params.items():
            try:
                packed[name] = pack(value)
            except (TypeError, OverflowError) as error:
                raise TypeError(f"cannot set {name}: {error}. Give numbers, truth values or text.") from None
        self._process.call(_show, op="set", params=packed)

    def unset(self, *names: str) -> None:
        """End the overrides of these names, so that the script's own values hold again."""
        self._process.call(_show, op="unset", names=[_source(name) for name in names])

    def eval(self, expression: str) -> Any:
        """Give an expression's value: a float, bool, str, None, array or list, or a dict for a whole result."""
        return unpack(self._process.call(_show, op="eval", text=_source(expression).strip()))

    def frame(self, expression: str) -> "pandas.DataFrame":
        """Give a result or a value in the rows and columns that `save` writes. It needs pandas."""
        import pandas

        table = self._process.call(_show, op="frame", text=_source(expression).strip())
        columns = dict(enumerate(map(unpack, table["columns"])))
        for k in table["counters"]:
            columns[k] = columns[k].astype("int64")
        return pandas.DataFrame(columns).set_axis(table["names"], axis="columns")  # names may repeat

    @property
    def pid(self) -> int:
        """The id of the process."""
        return self._process.pid

    @property
    def closed(self) -> bool:
        """Whether the process has been closed, or found to have ended."""
        return self._process.closed

    def close(self) -> None:
        """End the process now, and not when the game is collected."""
        self._process.close()

    def __repr__(self) -> str:
        return "<bestreply.Game, closed>" if self.closed else f"<bestreply.Game in process {self.pid}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Game cannot be pickled or copied, as it lives in a process. Load one in each worker.")

    def __enter__(self) -> "Game":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def load(
    path: str | os.PathLike[str],
    *,
    executable: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    memory: float | str | None = None,
) -> Game:
    """Start a Game with the declarations of a file. Its commands are skipped."""
    game = Game(executable=executable, threads=threads, timeout=timeout, memory=memory)
    try:
        game._process.call(_show, op="load", path=os.fspath(path))
    except BaseException:
        game.close()
        raise
    return game


def _source(text: object) -> str:
    if not isinstance(text, str):
        raise TypeError(f"expected a str in the language, not {text!r:.40}. Pass data with set, and a file with load.")
    return text


def _show(output: dict[str, str]) -> None:
    ipython = sys.modules.get("IPython")
    if output["kind"] == "plot" and ipython and ipython.get_ipython():
        ipython.display.display({"image/svg+xml": output["svg"], "text/plain": output["text"]}, raw=True)
        return
    stream = sys.stderr if output["kind"] in ("note", "warning") else sys.stdout
    print(output["text"], end="", file=stream, flush=True)
