"""Command line, workload sizes and JSON output shared by the Python peers."""

import argparse
import json
import time
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import SupportsFloat

import numpy as np

SIZES = {
    "paper": (2, 1000),
    "oligopoly": (5, 200_000),
    "crowd": (100_000, 200),
    "network": (20_000, 200),
    "charging": (1000, 50),
    "market": (1000, 0),
}
FIRM_C = np.array([10.0, 8, 6, 4, 2])
FIRM_BETA = np.array([1.2, 1.1, 1, 0.9, 0.8])

type Result = Mapping[str, SupportsFloat]
type Run = Callable[[], Result]


def options(**switches: float) -> SimpleNamespace:
    """Parse the command line. --set overrides N, T and the peer's own switches."""
    parser = argparse.ArgumentParser()
    parser.add_argument("workload", choices=SIZES)
    parser.add_argument("--once", action="store_true", help="skip the timed second run")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--edges", default="edges.csv")
    args = parser.parse_args()
    values = dict(zip("NT", SIZES[args.workload])) | switches
    for name, _, value in (item.partition("=") for item in args.set):
        if name not in values:
            parser.error(f"--set knows {', '.join(values)}, not {name}")
        values[name] = type(values[name])(value)
    if args.workload in ("paper", "oligopoly") and values["N"] != SIZES[args.workload][0]:
        parser.error(f"{args.workload} has a fixed N")
    return SimpleNamespace(**vars(args), **values)


def read_arcs(path: str) -> tuple[np.ndarray, np.ndarray]:
    """Both directions of every edge, 0-based and sorted by source."""
    edges = np.loadtxt(path, dtype=np.int32, delimiter=",", skiprows=1) - 1
    arcs = np.vstack([edges, edges[:, ::-1]])
    source, target = arcs[np.argsort(arcs[:, 0], kind="stable")].T
    return source, target


def report(peer: str, opt: SimpleNamespace, run: Run) -> None:
    result, warm = run(), None
    if not opt.once:
        start = time.perf_counter()
        result = run()
        warm = time.perf_counter() - start
    head = {"workload": opt.workload, "peer": peer, "N": opt.N, "T": opt.T}
    print(json.dumps(head | {k: float(v) for k, v in result.items()} | {"warm_seconds": warm}))
