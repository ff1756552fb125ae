"""Analyse, solve and play continuous games, by way of the bestreply command.

game = bestreply.load("market.game")
game.set(unit_cost=costs)
game.eval("equilibrium.p")
game.frame("run")
"""

from ._errors import EngineError, Error, NoAnswer, ScriptError
from ._game import Game, load
from ._notebook import load_ipython_extension

__all__ = ["EngineError", "Error", "Game", "NoAnswer", "ScriptError", "load", "load_ipython_extension"]
