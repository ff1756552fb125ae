from collections.abc import Iterator

import pytest

import bestreply


@pytest.fixture
def game() -> Iterator[bestreply.Game]:
    with bestreply.Game() as started:
        started.run("""
param data = 0
param c = [1, 2]
horizon 5
players len(c) as firm
  action q in [0, 100] start 0
  payoff q[i]*(12 - sum(q) - c[i])
""")
        yield started
