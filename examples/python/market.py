"""Price a table of products, and see how much of a rise in costs reaches the buyers."""

from pathlib import Path

import numpy as np
import pandas as pd

import bestreply

products = pd.DataFrame(
    {"cost": [1.0, 1.1, 1.5, 2.0], "quality": [3.0, 3.2, 4.0, 4.1]}, index=["ash", "birch", "cedar", "oak"]
)

with bestreply.load(Path(__file__).with_name("market.game")) as game:
    game.set(unit_cost=products["cost"], quality=products["quality"])
    products["price"] = game.eval("equilibrium.p")
    print(game.frame("run").head())

    game.set(unit_cost=products["cost"] + 0.1)
    products["pass_through"] = (game.eval("equilibrium.p") - products["price"]) / 0.1
    print(products)

# Under logit demand, each firm's margin is 1/(1 - share).
appeal = np.exp(products["quality"] - products["price"])
share = appeal / (1 + appeal.sum())
assert np.allclose(products["price"] - products["cost"], 1 / (1 - share))
