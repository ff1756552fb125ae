"""Time the client: python benchmark.py"""

import itertools
import math
import statistics
import timeit
from collections.abc import Callable

import numpy as np

import bestreply

FIVE_FIRMS = """
param c = [10, 8, 6, 4, 2]
param β = [1.2, 1.1, 1, 0.9, 0.8]
param demand = 5000
param data = 0
players 5
  action q in [1, 200] start 10
  cost c[i]*q[i] + β[i]/(β[i] + 1) * 5^(-1/β[i]) * q[i]^(1 + 1/β[i]) - q[i]*(demand/sum(q))^(1/1.1)
"""


def report(task: str, work: Callable[[], object], repeat: int) -> None:
    median = statistics.median(timeit.repeat(work, number=1, repeat=repeat))
    print(f"{task:32}{1000 * median:10.3f} ms")


def main() -> None:
    game = bestreply.Game()
    game.run(FIVE_FIRMS)
    steps = itertools.count()

    def set_and_eval() -> None:
        game.set(demand=5000 * (1 + 0.2 * math.sin(next(steps))))
        game.eval("equilibrium.q")

    numbers = np.random.default_rng(1).normal(size=1_000_000)
    report("start and close", lambda: bestreply.Game().close(), 11)
    report("set and eval, five firms", set_and_eval, 5001)
    report("set a million numbers", lambda: game.set(data=numbers), 11)
    report("eval a million numbers", lambda: game.eval("data"), 11)


if __name__ == "__main__":
    main()
