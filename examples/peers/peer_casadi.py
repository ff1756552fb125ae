"""CasADi peer for oligopoly and market. JIT=1 compiles the expression graph with gcc.

Newton runs on the normal map F(clip(z)) + z - clip(z), so costs are only evaluated in the box.
"""

import math
import os
import sys
import tempfile

import casadi as ca
import numpy as np

from harness import FIRM_BETA, FIRM_C, Result, Run, options, report

opt = options(JIT=0, DENSE=0)
N, T = opt.N, opt.T
JIT = {"jit": True, "compiler": "shell", "jit_options": {"flags": ["-O2", "-march=native", "-ffast-math"]}}

type Symbol = ca.SX | ca.MX


def firm(q: Symbol, c: np.ndarray, beta: np.ndarray, rivals: Symbol, demand: Symbol | float) -> Symbol:
    production = c * q + beta / (beta + 1) * 5 ** (-1 / beta) * ca.exp((beta + 1) / beta * ca.log(q))
    return production - q * ca.exp(ca.log(demand / (rivals + q)) / 1.1)


def normal_map(cost: Symbol, y: Symbol, z: Symbol, lo: float, hi: float) -> tuple[Symbol, Symbol]:
    inside = ca.fmin(ca.fmax(z, lo), hi)
    return ca.substitute(ca.gradient(ca.sum1(cost), y), y, inside) + z - inside, inside


def oligopoly() -> Run:
    y, z, p = ca.SX.sym("y", N), ca.SX.sym("z", N), ca.SX.sym("p", N + 1)
    costs = firm(y, FIRM_C, FIRM_BETA, p[:N], p[N])
    cost = ca.Function("cost", [y, p], [costs])
    equation = ca.Function("equation", [z, p], [normal_map(costs, y, z, 1, 200)[0]], {"cse": True})
    respond = ca.rootfinder("respond", "fast_newton", equation, {"abstol": 1e-10, "abstolStep": 1e-6})

    state = ca.MX.sym("state", 2 * N + 2)  # actions, regrets, episode, last total played
    x, regret, t, _ = ca.vertsplit(state, [0, N, 2 * N, 2 * N + 1, 2 * N + 2])
    args = ca.vertcat(ca.sum1(x) - x, 5000 * (1 + 0.2 * ca.sin(t / 50)))
    best = ca.fmin(ca.fmax(respond(x, args), 1), 200)
    after = ca.vertcat(best, regret + cost(x, args) - cost(best, args), t + 1, ca.sum1(x))
    block = math.gcd(T, 1000)  # one fold over all T episodes costs 500 MB and a slow build
    episodes = ca.Function("episode", [state], [after]).fold(block)
    play = ca.Function("play", [state], [episodes(state)], JIT if opt.JIT else {})

    def run() -> Result:
        end = ca.DM([10] * N + [0] * N + [1, 0])
        for _ in range(T // block):
            end = play(end)
        end = end.full().ravel()
        return {"regret_sum": end[N : 2 * N].sum(), "action_sum": end[-1]}

    return run


def market() -> Run:
    i = np.arange(1, N + 1)
    y, z, rivals = (ca.MX.sym(name, N) for name in ("y", "z", "rivals"))
    costs = firm(y, 6 + 4 * np.sin(i), 1 + 0.2 * np.cos(i), rivals, 1e6)
    own = ca.Function("own", [y, rivals], [ca.gradient(ca.sum1(costs), y)])
    x = ca.fmin(ca.fmax(z, 0.01), 200)
    gradient = own(x, ca.sum1(x) - x)
    equation = ca.Function("equation", [z], [gradient + z - x])
    check = ca.Function("check", [z], [ca.sum1(x), ca.norm_inf(x - ca.fmin(ca.fmax(x - gradient, 0.01), 200))])
    if opt.DENSE:
        solve = ca.rootfinder("solve", "newton", equation, {"abstol": 1e-9, "linear_solver": "lapacklu"})
    else:
        krylov = {"linear_solver_type": "iterative", "iterative_solver": "gmres", "strategy": "linesearch"}
        solve = ca.rootfinder("solve", "kinsol", equation, {"abstol": 1e-9, "exact_jacobian": True} | krylov)
    return lambda: dict(zip(("action_sum", "residual"), check(solve(np.full(N, 10.0)))))


if __name__ == "__main__":
    if opt.workload not in ("oligopoly", "market"):
        sys.exit("the CasADi peer covers oligopoly and market")
    with tempfile.TemporaryDirectory() as scratch:  # the JIT writes to the working directory
        os.chdir(scratch)
        report("casadi", opt, oligopoly() if opt.workload == "oligopoly" else market())
