"""JAX peer: the user writes only the cost; jit, scan, vmap and autodiff do the rest.

Switches: PLAIN=1 keeps powers and sines exactly as the workloads state them, DENSE=1 factors
dense Hessians and Jacobians where the default uses Krylov solves, DEVICES splits the players.
"""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from harness import FIRM_BETA, FIRM_C, Result, Run, options, read_arcs, report

# Compile whole loops into single kernels. (XLA's fast-math flag breaks the Newton iteration.)
os.environ.setdefault(
    "XLA_FLAGS",
    "--xla_cpu_prefer_vector_width=512 "
    "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=100000000",
)
import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.sharding import Mesh, PartitionSpec

opt = options(PLAIN=0, DENSE=0, DEVICES=2, CHUNK=0, STEP=1e-6)
N, T = opt.N, opt.T
SPLIT = opt.workload in ("crowd", "network", "charging") and N % opt.DEVICES == 0
DEVICES = opt.DEVICES if SPLIT and not opt.DENSE else 1  # batched Cholesky hung on two devices
MAX_ITER = 100
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_num_cpu_devices", DEVICES)
INDEX = np.arange(1.0, N + 1)
PHASE = (INDEX, np.sin(INDEX), np.cos(INDEX))

type Args = tuple[Any, ...]  # arrays, or lists and tuples of them
type State = tuple[Any, ...]  # what a traced loop carries
type Phase = tuple[Array, Array, Array]


class Game(NamedTuple):
    cost: Callable[..., Array]  # one player's cost(y, *args)
    args: Callable[..., Args]  # args(x, t, *data), with a leading player axis
    data: Args
    box: tuple[float, float]
    start: np.ndarray
    chunk: int = 0  # players solved in lockstep, so that they stay in cache; 0 means all


def total(x: Array) -> Array:
    return lax.psum(x.sum(0), "players") if DEVICES > 1 else x.sum(0)


def wave(phase: Phase, t: Array) -> Array:
    """sin(i + t), by angle addition."""
    i, sin, cos = phase
    return jnp.sin(i + t) if opt.PLAIN else sin * jnp.cos(t) + cos * jnp.sin(t)


@jax.custom_jvp
def shared_power(x: Array, p: Array | float) -> Array:
    """x**p for x > 0, whose derivatives reuse the one call to pow."""
    return x**p


shared_power.defjvps(lambda dx, value, x, p: p * value / x * dx, None)


def power(x: Array, p: Array | float) -> Array:
    if opt.PLAIN:
        return x**p
    if isinstance(p, float) and p % 1 == 0.5:
        return x ** int(p) * jnp.sqrt(x + 1e-40)  # the offset keeps derivatives finite at 0
    return shared_power(x, p)


def paper() -> Game:
    def args(x: Array, t: Array) -> Args:
        sign, early = 0.1 - 0.2 * (t % 2), t <= T**0.6
        b, e = jnp.where(early, 0.3 + sign, 0.3), jnp.where(early, 0.4, 0.4 + sign * t**-0.25)
        return x[::-1], jnp.full(2, b), jnp.full(2, e)

    return Game(lambda y, other, b, e: y * (y + b * other - e) + 1, args, (), (0, 1), np.zeros(2))


def firm(q: Array, c: Array, beta: Array, scale: Array, rivals: Array, demand: Array) -> Array:
    return c * q + scale * power(q, (beta + 1) / beta) - q * power(demand / (rivals + q), 1 / 1.1)


def firms(c: np.ndarray, beta: np.ndarray, demand: Callable[[Array], Array | float], lo: float) -> Game:
    def args(x: Array, t: Array, *data: Array) -> Args:
        return *data, x.sum() - x, jnp.full(N, demand(t))

    data = (c, beta, beta / (beta + 1) * 5 ** (-1 / beta))
    return Game(firm, args, data, (lo, 200), np.full(N, 10.0))


def oligopoly() -> Game:
    return firms(FIRM_C, FIRM_BETA, lambda t: 5000 * (1 + 0.2 * jnp.sin(t / 50)), 1)


def market() -> Game:
    return firms(6 + 4 * np.sin(INDEX), 1 + 0.2 * np.cos(INDEX), lambda t: 1e6, 0.01)


def crowd() -> Game:
    def cost(y: Array, c: Array, a: Array, others: Array) -> Array:
        return c * y * jnp.exp(0.3 / N * (others + y)) - a * jnp.log(1 + y) + 0.1 * power(y, 2.5)

    def args(x: Array, t: Array, c: Array, phase: Phase) -> Args:
        return c, 3 + wave(phase, t / 10), total(x) - x

    return Game(cost, args, (1.5 + np.sin(7 * INDEX), PHASE), (0, 5), np.ones(N), 200)


def network() -> Game:
    """Neighbour lists are padded to the largest degree."""
    source, target = read_arcs(opt.edges)
    slot = np.arange(len(source)) - np.searchsorted(source, source)
    neighbours, weights = np.zeros((slot.max() + 1, N), np.int32), np.zeros((slot.max() + 1, N))
    neighbours[slot, source], weights[slot, source] = target, 0.1

    def cost(y: Array, a: Array, others: list[Array], weights: list[Array]) -> Array:
        pull = sum(w * jnp.sqrt(1 + (y - u) ** 2) for u, w in zip(others, weights))
        return (y - a) ** 2 / 2 + 0.05 * y**4 + pull

    def args(x: Array, t: Array, phase: Phase, neighbours: list[Array], weights: list[Array]) -> Args:
        x = lax.all_gather(x, "players", tiled=True) if DEVICES > 1 else x
        others = [x.at[j].get(mode="promise_in_bounds", wrap_negative_indices=False) for j in neighbours]
        return 1.5 * wave(phase, t / 10), others, weights

    return Game(cost, args, (PHASE, list(neighbours), list(weights)), (-1, 1), np.zeros(N), 200)


def charging() -> Game:
    def cost(y: Array, load: Array, need: Array) -> Array:
        return jnp.sum(0.3 * y * power(load + y / N, 1.5) + 0.5 * y**2) + 0.2 * (y.sum() - need) ** 2

    def args(x: Array, t: Array, need: Array) -> Args:
        base = 2 + 1.5 * jnp.sin(2 * np.pi * np.arange(1, 25) / 24 + t / 10)
        return base + (total(x) - x) / N, need

    return Game(cost, args, (12 + 6 * np.sin(INDEX),), (0, 1), np.full((N, 24), 0.5), 4)


def jet(cost: Callable[..., Array]) -> Callable[[Array, Args], tuple[Array, Array, Array]]:
    """Every player's cost with its first two derivatives in the own scalar action."""

    def one(y: Array, args: Args) -> tuple[Array, Array, Array]:
        (f, g), (_, h) = jax.jvp(lambda y: jax.jvp(lambda y: cost(y, *args), (y,), (1.0,)), (y,), (1.0,))
        return f, g, h

    return jax.vmap(one)


def scalar_newton(game: Game, x: Array, args: Args) -> tuple[Array, Array, Array]:
    """Bracketed Newton. A last step under STEP leaves an error under 1e-9."""
    lo, hi = game.box

    def step(state: State) -> State:
        y, a, b, played, _, k, _ = state
        f, g, h = jet(game.cost)(y, args)
        a, b = jnp.where(g < 0, y, a), jnp.where(g > 0, y, b)
        z = jnp.clip(y - g / h, lo, hi)
        ok = (h > 0) & ((a < z) & (z < b) | (z == y))
        z = jnp.where(ok, z, (jnp.maximum(a, lo) + jnp.minimum(b, hi)) / 2)
        d = z - y
        excess = jnp.max(abs(d) - jnp.where(ok, opt.STEP, 1e-9))
        return z, a, b, jnp.where(k == 0, f, played), f + d * (g + h * d / 2), k + 1, excess

    state: State = (x, jnp.full_like(x, lo - 1), jnp.full_like(x, hi + 1), x, x, 0, 1.0)
    y, _, _, played, best, k, _ = lax.while_loop(lambda s: (s[6] > 0) & (s[5] < MAX_ITER), step, state)
    if opt.workload == "crowd":  # its derivatives need no log, so two plain evaluations are cheaper
        played, best = jax.vmap(game.cost)(x, *args), jax.vmap(game.cost)(y, *args)
    return y, played - best, k


def conjugate_gradients(product: Callable[[Array], Array], b: Array) -> Array:
    """Solve every column's system to a relative residual of 1e-4."""

    def step(state: State) -> State:
        s, r, p, rr, k = state
        q = product(p)
        alpha = rr / ((p * q).sum(0) + 1e-300)
        r = r - alpha * q
        new = (r * r).sum(0)
        return s + alpha * p, r, r + new / (rr + 1e-300) * p, new, k + 1

    rr = (b * b).sum(0)
    goal = jnp.maximum(1e-8 * rr, 1e-22)
    return lax.while_loop(lambda s: (s[3] > goal).any() & (s[4] < len(b)), step, (0 * b, b, b, rr, 0))[0]


def projected_newton(game: Game, x: Array, args: Args) -> tuple[Array, Array, Array]:
    """Projected Newton with Armijo backtracking. Players lie on the last axis, for SIMD."""
    lo, hi = game.box
    columns = jax.tree.map(jnp.transpose, args)

    def evaluate(y: Array) -> tuple[Array, Array]:
        return jax.vmap(jax.value_and_grad(game.cost), -1, -1)(y, *columns)

    def direction(y: Array, g: Array) -> Array:
        free = ~((y <= lo) & (g > 0) | (y >= hi) & (g < 0))
        if not opt.DENSE:
            product = jax.linearize(lambda y: evaluate(y)[1], y)[1]
            return conjugate_gradients(lambda p: free * product(p), -g * free)
        hessian = jax.vmap(jax.hessian(game.cost))(y.T, *args)
        hessian = jnp.where(free.T[:, :, None] & free.T[:, None], hessian, jnp.eye(len(y)))
        factor = lax.linalg.cholesky(hessian, symmetrize_input=False)
        return jax.scipy.linalg.cho_solve((factor, True), (-g * free).T[..., None])[..., 0].T

    def step(state: State) -> State:
        y, f, g, k = state
        d = direction(y, g)

        def attempt(trial: State) -> State:
            size = jnp.where(trial[0], trial[1] / 2, trial[1])
            z = jnp.clip(y + size * d, lo, hi)
            fz, gz = evaluate(z)
            return fz > f + 1e-4 * (g * (z - y)).sum(0) + 1e-13 * abs(f), size, z, fz, gz

        trial = (jnp.ones_like(f, bool), jnp.full_like(f, 2), y, f, g)
        return *lax.while_loop(lambda s: (s[0] & (s[1] > 1e-15)).any(), attempt, trial)[2:], k + 1

    def unfinished(state: State) -> Array:
        y, _, g, k = state
        return (abs(y - jnp.clip(y - g, lo, hi)).max() > 2e-10) & (k < MAX_ITER)

    played, g = evaluate(x.T)
    state: State = (x.T, played, g, 0)
    y, best, _, k = lax.while_loop(unfinished, step, state)
    return y.T, played - best, k


def dynamics(game: Game) -> Run:
    newton = scalar_newton if game.start.ndim == 1 else projected_newton
    chunk = opt.CHUNK or game.chunk

    def respond(x: Array, args: Args) -> tuple[Array, Array, Array]:
        if not chunk or len(x) % chunk:
            return newton(game, x, args)
        chunks = jax.tree.map(lambda v: v.reshape(-1, chunk, *v.shape[1:]), (x, args))
        y, regret, k = lax.map(lambda c: newton(game, *c), chunks)
        return y.reshape(x.shape), regret.ravel(), k.mean()

    def play(start: Array, data: Args) -> Result:
        def episode(state: State, t: Array) -> tuple[State, None]:
            x, _, regret, count = state
            y, gain, k = respond(x, game.args(x, t, *data))
            return (y, x, regret + gain, count + k), None

        state: State = (start, start, jnp.zeros(len(start)), 0.0)
        (_, x, regret, count), _ = lax.scan(episode, state, jnp.arange(1.0, T + 1))
        iterations = total(count[None]) / T / DEVICES
        return {"regret_sum": total(regret), "action_sum": total(x).sum(), "iterations": iterations}

    if DEVICES > 1:
        mesh, split = Mesh(jax.devices(), ("players",)), PartitionSpec("players")
        play = jax.shard_map(play, mesh=mesh, in_specs=split, out_specs=PartitionSpec(), check_vma=False)
    compiled = jax.jit(play)
    return lambda: jax.device_get(compiled(game.start, game.data))


def equilibrium(game: Game) -> Run:
    """Damped semismooth Newton on the natural residual; GMRES has a Jacobi preconditioner."""
    lo, hi = game.box

    def derivatives(x: Array) -> tuple[Array, Array]:
        return jet(game.cost)(x, game.args(x, 0.0, *game.data))[1:]

    def residual(x: Array) -> Array:
        return x - jnp.clip(x - derivatives(x)[0], lo, hi)

    def step(state: State) -> State:
        x, r, k = state
        if opt.DENSE:
            d = jnp.linalg.solve(jax.jacfwd(residual)(x), -r)
        else:
            product, diagonal = jax.linearize(residual, x)[1], derivatives(x)[1]
            d, _ = jax.scipy.sparse.linalg.gmres(
                product, -r, tol=1e-4, restart=10, maxiter=10, M=lambda v: v / diagonal, solve_method="incremental"
            )

        def attempt(trial: State) -> State:
            z = jnp.clip(x + trial[0] / 2 * d, lo, hi)
            return trial[0] / 2, z, residual(z)

        _, z, rz = lax.while_loop(lambda s: (s[2] @ s[2] >= r @ r) & (s[0] > 1e-9), attempt, (2.0, x, r))
        return z, rz, k + 1

    @jax.jit
    def solve(x: Array) -> Result:
        x, r, k = lax.while_loop(lambda s: (abs(s[1]).max() > 1e-9) & (s[2] < MAX_ITER), step, (x, residual(x), 0))
        return {"action_sum": x.sum(), "residual": abs(r).max(), "iterations": k}

    return lambda: jax.device_get(solve(game.start))


if __name__ == "__main__":
    game = {f.__name__: f for f in (paper, oligopoly, crowd, network, charging, market)}[opt.workload]()
    report("jax", opt, equilibrium(game) if opt.workload == "market" else dynamics(game))
