"""Time bestreply beside its peers on the same games, and check that the answers agree.

Set up:  micromamba create -y -p ENV -c conda-forge python=3.12 numpy scipy jax jaxlib casadi
Run:     ENV/bin/python race.py BINARY [WORKLOAD...]

bestreply is always timed as a whole process (its MB cannot read below this script's own, about 15).
Each further column is a peer's time over that:
  whole    the fastest peer's whole process, which is what a user waits for
  written  JAX, already imported and compiled, given the cost as the .game file writes it
  tuned    the same, after an expert has rewritten the cost by hand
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
from typing import Any

HERE = Path(__file__).resolve().parent
RUNS = 3
C_FLAGS = "-O3 -march=native -mprefer-vector-width=512 -ffast-math -fopenmp"
# Peers other than JAX that are quick enough to matter.
RIVALS = {
    "paper": ["scipy"],
    "oligopoly": ["casadi --set JIT=1"],
    "crowd": [],
    "network": [],
    "charging": [],
    "market": ["scipy", "casadi"],
}
# These take less than a process needs to start, so a warm time says nothing about them.
BRIEF = ("paper", "market")


def timed(command: list[str]) -> tuple[float, float, dict[str, Any]]:
    """Run a command; give its seconds, peak megabytes and the JSON that it printed."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, json.loads(output)


def peer(spec: str, workload: str) -> list[str]:
    name, *flags = spec.split()
    program = ["./limit"] if name == "limit" else [sys.executable, "-B", str(HERE / f"peer_{name}.py")]
    return [*program, workload, *flags]


def race(binary: str, workload: str) -> dict[str, float]:
    ours = [timed([binary, "run", "--json", f"{workload}.game"]) for _ in range(RUNS)]
    reference = timed(peer("limit --once", workload))[2]
    wanted = [reference[key] for key in ("action_sum", "regret_sum") if key in reference]
    got = ours[0][2]["result"]
    if not all(math.isclose(g, w, rel_tol=1e-7, abs_tol=1e-6) for g, w in zip(got, wanted, strict=True)):
        sys.exit(f"{workload}: wanted {wanted}, got {got}")

    def whole(spec: str) -> float:
        return median(timed(peer(f"{spec} --once", workload))[0] for _ in range(RUNS))

    def warm(spec: str) -> float:
        return median(timed(peer(spec, workload))[2]["warm_seconds"] for _ in range(RUNS))

    seconds = median(run[0] for run in ours)
    row = {"seconds": seconds, "MB": ours[0][1], "whole": min(map(whole, ["jax", *RIVALS[workload]])) / seconds}
    if workload not in BRIEF:
        row |= {"written": warm("jax --set PLAIN=1") / seconds, "tuned": warm("jax") / seconds}
    return row | {"C": whole("limit") / seconds}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("workloads", nargs="*", default=list(RIVALS))
    parser.add_argument("--need", action="append", default=[], metavar="COLUMN=RATIO", help="fail below this")
    args = parser.parse_args()
    needs = {column: float(ratio) for column, ratio in (need.split("=") for need in args.need)}
    short = False
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for game in HERE.glob("*.game"):
            shutil.copy(game, ".")
        Path("edges.csv").write_bytes(subprocess.check_output([sys.executable, HERE / "edges.py"]))
        subprocess.run(["gcc", *C_FLAGS.split(), HERE / "limit.c", "-o", "limit", "-lm"], check=True)
        for workload in args.workloads:
            row = race(args.binary, workload)
            short |= any(row[column] < ratio for column, ratio in needs.items())
            print(f"{workload:10}", "  ".join(f"{column} {value:.3g}" for column, value in row.items()), flush=True)
    return int(short)


if __name__ == "__main__":
    sys.exit(main())
