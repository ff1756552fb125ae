"""Time bestreply beside its peers on the same games and studies, and check that the answers agree.

Set up:  micromamba create -y -p ENV -c conda-forge python=3.12 numpy scipy jax jaxlib casadi pyscipopt
Run:     ENV/bin/python race.py BINARY [WORKLOAD...]

bestreply is always timed as a whole process (its MB cannot read below this script's own, about 15).
Each further column is a peer's time over that:
  whole    the fastest peer's whole process, which is what a user waits for
  tuned    an expert's program, already imported and compiled, with its data in place
  written  JAX, already imported and compiled, given the cost as the .game file writes it
  C        hand-derived, vectorised C: a practical limit
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
RUNS = 5
C_FLAGS = "-O3 -march=native -mprefer-vector-width=512 -ffast-math -fopenmp"


class Peers(NamedTuple):
    """The peers of a workload: the one whose answer counts, and by column those that are timed."""

    reference: str
    columns: dict[str, list[str]]


def game(*rivals: str, brief: bool = False) -> Peers:
    """A brief game takes less than a process needs to start, so a warm time says nothing about it."""
    warm = {} if brief else {"tuned": ["jax"], "written": ["jax --set PLAIN=1"]}
    return Peers("limit", {"whole": ["jax", *rivals], **warm, "C": ["limit"]})


STUDIES = ("merger", "calibration", "atlas", "bandit", "storage", "risk", "hubs", "crossing", "proof")
WORKLOADS = {
    "paper": game("scipy", brief=True),
    "oligopoly": game("casadi --set JIT=1"),
    "crowd": game(),
    "network": game(),
    "charging": game(),
    "market": game("scipy", "casadi", brief=True),
} | dict.fromkeys(STUDIES, Peers("studies", {"whole": ["studies"], "tuned": ["studies"]}))


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    printed: dict[str, Any]


def timed(command: list[str]) -> Timing:
    """Run a command; give its seconds, peak megabytes and the last line of JSON that it printed."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return Timing(seconds, usage.ru_maxrss / 1024, json.loads(output.splitlines()[-1]))


def peer(spec: str, workload: str) -> Timing:
    name, *flags = spec.split()
    program = ["./limit"] if name == "limit" else [sys.executable, "-B", str(HERE / f"peer_{name}.py")]
    return timed([*program, workload, *flags])


def check(workload: str, got: list[float]) -> None:
    printed = peer(f"{WORKLOADS[workload].reference} --once", workload).printed
    wanted = printed.get("result") or [printed[key] for key in ("action_sum", "regret_sum") if key in printed]
    relative, absolute = (1e-6, 0.0) if workload in STUDIES else (1e-7, 1e-6)
    if workload == "bandit":  # its draws differ, so the peer adds its standard error
        wanted, absolute = wanted[:1], 6 * wanted[1]
    if not all(math.isclose(g, w, rel_tol=relative, abs_tol=absolute) for g, w in zip(got, wanted, strict=True)):
        sys.exit(f"{workload}: wanted {wanted}, got {got}")


def peer_seconds(column: str, spec: str, workload: str) -> float:
    if column in ("whole", "C"):
        return median(peer(f"{spec} --once", workload).seconds for _ in range(RUNS))
    return float(median(peer(spec, workload).printed["warm_seconds"] for _ in range(3)))


def race(binary: str, workload: str) -> dict[str, float]:
    ours = [timed([binary, "run", "--json", f"{workload}.game"]) for _ in range(RUNS)]
    check(workload, ours[0].printed["result"])
    seconds = median(run.seconds for run in ours)
    row = {"seconds": seconds, "MB": max(run.megabytes for run in ours)}
    for column, specs in WORKLOADS[workload].columns.items():
        row[column] = min(peer_seconds(column, spec, workload) for spec in specs) / seconds
    return row


def prepare() -> None:
    """Fill the working folder with the games, their graphs and the C program."""
    for script in HERE.glob("*.game"):
        shutil.copy(script, ".")
    for graph, file in {"network": "edges.csv", "hubs": "hubs.csv"}.items():
        Path(file).write_bytes(subprocess.check_output([sys.executable, HERE / "edges.py", graph]))
    subprocess.run(["gcc", *C_FLAGS.split(), HERE / "limit.c", "-o", "limit", "-lm"], check=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--need", action="append", default=[], metavar="COLUMN=RATIO", help="fail below this")
    args = parser.parse_intermixed_args()
    if not set(args.workloads) <= set(WORKLOADS):
        parser.error(f"the workloads are {', '.join(WORKLOADS)}")
    needs = {column: float(ratio) for column, ratio in (need.split("=") for need in args.need)}
    short = False
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        prepare()
        for workload in args.workloads:
            row = race(args.binary, workload)
            short |= any(row.get(column, math.inf) < ratio for column, ratio in needs.items())
            print(f"{workload:12}", "  ".join(f"{column} {value:.3g}" for column, value in row.items()), flush=True)
    return int(short)


if __name__ == "__main__":
    sys.exit(main())
