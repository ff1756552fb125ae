"""The %%game cell of Jupyter and IPython."""

import sys
from typing import TYPE_CHECKING

from ._errors import Error
from ._game import Game

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell


def load_ipython_extension(shell: "InteractiveShell") -> None:
    """Add %%game. IPython calls this at `%load_ext bestreply`."""
    from IPython.core.error import UsageError

    def game(line: str, cell: str) -> None:
        """Run the cell's statements in the Game of a Python variable, which is made if there is none.

        %%game         uses the variable `game`
        %%game NAME    uses another
        """
        name = line.strip() or "game"
        if not name.isidentifier():
            raise UsageError("write %%game or %%game NAME, with the statements on the lines below")
        session = shell.user_ns.get(name)
        if session is not None and not isinstance(session, Game):
            raise UsageError(f"{name} holds a {type(session).__name__}, not a Game. Name another: %%game NAME")
        if session is not None and session.closed:
            print(f"{name} had ended, so this is a new session with no declarations", file=sys.stderr)
        if session is None or session.closed:
            session = shell.user_ns[name] = Game()
        try:
            session.run("\n" + cell, name="cell")  # so that lines count as in the editor
        except Error as error:
            # The fault is in the cell, so Python's frames would only hide it.
            lines = str(error).splitlines()
            vars(error)["_render_traceback_"] = lambda: lines
            raise

    shell.magics_manager.register_function(game, "cell")
