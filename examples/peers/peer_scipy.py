"""SciPy peer: one library call per best response, as most users would write it.

Too slow for the full sizes: shrink them with --set and scale by the number of best responses.
"""

from collections.abc import Callable, Iterable
from math import exp, log, sin, sqrt
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult, minimize, minimize_scalar, root

from harness import FIRM_BETA, FIRM_C, Result, Run, options, read_arcs, report

opt = options(DENSE=0)
N, T = opt.N, opt.T
INDEX = np.arange(1, N + 1)

type Args = Iterable[tuple[Any, ...]]


def dynamics(
    cost: Callable[..., float], args: Callable[[np.ndarray, int], Args], lo: float, hi: float, start: np.ndarray
) -> Run:
    """args(x, t) yields, for each player, what cost(y, *args) needs beside the own action."""

    def respond(x: np.ndarray, a: tuple[Any, ...]) -> OptimizeResult:
        if start.ndim == 1:
            return minimize_scalar(cost, args=a, bounds=(lo, hi), method="bounded", options={"xatol": 1e-9})
        tight = {"ftol": 1e-15, "gtol": 1e-7}  # about the most that finite differences allow
        return minimize(cost, x, args=a, bounds=[(lo, hi)] * len(x), method="L-BFGS-B", options=tight)

    def run() -> Result:
        y, regret, evaluations = start, 0.0, 0
        for t in range(1, T + 1):
            x, y = y, np.empty_like(y)
            for i, a in enumerate(args(x, t)):
                best = respond(x[i], a)
                y[i] = best.x
                regret += cost(x[i], *a) - best.fun
                evaluations += best.nfev
        return {"regret_sum": regret, "action_sum": x.sum(), "evaluations": evaluations / N / T}

    return run


def paper() -> Run:
    def args(x: np.ndarray, t: int) -> Args:
        sign = 0.1 * (-1) ** t
        b, e = (0.3 + sign, 0.4) if t <= T**0.6 else (0.3, 0.4 + sign * t**-0.25)
        return (x[1], b, e), (x[0], b, e)

    return dynamics(lambda y, other, b, e: y * (y + b * other - e) + 1, args, 0, 1, np.zeros(2))


def firm[V: (float, np.ndarray)](q: V, c: V, beta: V, rivals: V, demand: float) -> V:
    production = c * q + beta / (beta + 1) * 5 ** (-1 / beta) * q ** ((beta + 1) / beta)
    return production - q * (demand / (rivals + q)) ** (1 / 1.1)


def oligopoly() -> Run:
    def args(x: np.ndarray, t: int) -> Args:
        demand = 5000 * (1 + 0.2 * sin(t / 50))
        return zip(FIRM_C.tolist(), FIRM_BETA.tolist(), (x.sum() - x).tolist(), [demand] * N)

    return dynamics(firm, args, 1, 200, np.full(N, 10.0))


def crowd() -> Run:
    def cost(y: float, c: float, a: float, others: float) -> float:
        return c * y * exp(0.3 * (others + y) / N) - a * log(1 + y) + 0.1 * y**2.5

    def args(x: np.ndarray, t: int) -> Args:
        return zip(1.5 + np.sin(7 * INDEX), 3 + np.sin(INDEX + t / 10), x.sum() - x)

    return dynamics(cost, args, 0, 5, np.ones(N))


def network() -> Run:
    source, target = read_arcs(opt.edges)
    neighbours = np.split(target, np.searchsorted(source, np.arange(1, N)))

    def cost(y: float, a: float, others: list[float]) -> float:
        y = float(y)
        return (y - a) ** 2 / 2 + 0.05 * y**4 + 0.1 * sum(sqrt(1 + (y - u) ** 2) for u in others)

    def args(x: np.ndarray, t: int) -> Args:
        return zip(1.5 * np.sin(INDEX + t / 10), (x[j].tolist() for j in neighbours))

    return dynamics(cost, args, -1, 1, np.zeros(N))


def charging() -> Run:
    def cost(y: np.ndarray, load: np.ndarray, need: float) -> float:
        return 0.3 * y @ (load + y / N) ** 1.5 + 0.5 * y @ y + 0.2 * (y.sum() - need) ** 2

    def args(x: np.ndarray, t: int) -> Args:
        base = 2 + 1.5 * np.sin(2 * np.pi * np.arange(1, 25) / 24 + t / 10)
        return zip(base + (x.sum(0) - x) / N, 12 + 6 * np.sin(INDEX))

    return dynamics(cost, args, 0, 1, np.full((N, 24), 0.5))


def market() -> Run:
    """Root of the normal map, with own derivatives by complex step. DENSE=1 uses the default, hybr."""
    c, beta = 6 + 4 * np.sin(INDEX), 1 + 0.2 * np.cos(INDEX)

    def gradient(x: np.ndarray) -> np.ndarray:
        return firm(x + 1e-30j, c, beta, x.sum() - x, 1e6).imag * 1e30

    def normal_map(z: np.ndarray) -> np.ndarray:
        x = z.clip(0.01, 200)
        return gradient(x) + z - x

    def run() -> Result:
        how = {"method": "hybr", "tol": 1e-12} if opt.DENSE else {"method": "krylov", "options": {"fatol": 1e-9}}
        x = root(normal_map, np.full(N, 10.0), **how).x.clip(0.01, 200)
        return {"action_sum": x.sum(), "residual": abs(x - (x - gradient(x)).clip(0.01, 200)).max()}

    return run


if __name__ == "__main__":
    report("scipy", opt, {f.__name__: f for f in (paper, oligopoly, crowd, network, charging, market)}[opt.workload]())
