import math
import pickle
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bestreply
from bestreply import Game


def test_equilibria_match_the_closed_form(game: Game) -> None:
    random = np.random.default_rng(1)
    for _ in range(30):
        c = random.uniform(0, 1, random.integers(2, 5))
        game.set(c=pd.Series(c))
        np.testing.assert_allclose(game.eval("equilibrium.q"), (12 + c.sum()) / (len(c) + 1) - c, rtol=1e-7)


@pytest.mark.parametrize("shape", [(0,), (1,), (1_000_000,), (3, 1), (3, 4), (2, 0), (2, 3, 4)])
def test_every_digit_comes_back(game: Game, shape: tuple[int, ...]) -> None:
    numbers = np.frombuffer(np.random.default_rng(2).bytes(8 * math.prod(shape)))
    numbers = np.where(np.isnan(numbers), np.inf, numbers).reshape(shape)
    game.set(data=np.asfortranarray(numbers))
    back = game.eval("data")
    np.testing.assert_array_equal(back, numbers, strict=True)
    assert back.flags.writeable


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        (3, 3.0),
        (np.float32(0.5), 0.5),
        (Decimal("0.25"), 0.25),
        (-math.inf, -math.inf),
        (np.True_, True),
        ("inf", "inf"),
        ('"\nreset # β <b>', '"\nreset # β <b>'),
        (range(3), np.array([0.0, 1, 2])),
        (np.array([1, 2], ">i2"), np.array([1.0, 2])),
        (pd.Series([1, 2], dtype="Int64"), np.array([1.0, 2])),
        (pd.DataFrame({"a": [1, 2], "b": [0.5, 3]}), np.array([[1, 0.5], [2, 3]])),
        (pd.Series([True, False]), np.array([True, False])),
        (pd.Series(["Ås", "1"]), ["Ås", "1"]),
        (pd.Categorical(["b", "a", "b"]), ["b", "a", "b"]),
        (np.array(["a", "bc"]), ["a", "bc"]),
        ([1, "a", True, math.inf], [1.0, "a", True, math.inf]),
        ([(1, np.float32(2)), [np.int64(3), 4.5]], np.array([[1, 2], [3, 4.5]])),
        ([[1, True], [2, "3"]], [[1.0, True], [2.0, "3"]]),
        ([[1, 2], [3]], [np.array([1.0, 2]), np.array([3.0])]),
    ],
)
def test_values_pass_as_data(game: Game, given: object, wanted: object) -> None:
    game.set(data=given)
    assert repr(game.eval("data")) == repr(wanted)


@pytest.mark.parametrize(
    "given",
    [
        {1: 2},
        {1},
        b"ab",
        1j,
        np.array([1j]),
        np.timedelta64(1, "D"),
        pd.Series(pd.to_datetime(["2020-01-01"])),
        10**400,
        np.ma.array([1, 2], mask=[False, True]),
    ],
)
def test_other_types_are_refused_before_anything_is_set(game: Game, given: object) -> None:
    with pytest.raises(TypeError, match="cannot set c: "):
        game.set(data=1, c=given)
    assert game.eval("data") == 0


@pytest.mark.parametrize(
    ("given", "says"),
    [
        (np.array([[1, 2], [np.nan, 4]]), r"data\[2\]\[1\] cannot be NaN"),
        (["a", None], r"data\[2\] cannot be nil"),
        (pd.Series([1, None], dtype="Int64"), r"data\[2\] cannot be"),
        (pd.Series([True, None], dtype="boolean"), r"data\[2\] cannot be nil"),
        (pd.array(["a", None], dtype="string"), r"data\[2\] cannot be nil"),
    ],
)
def test_a_missing_value_is_named_and_nothing_is_set(game: Game, given: object, says: str) -> None:
    with pytest.raises(bestreply.ScriptError, match=says):
        game.set(c=[3, 3], data=given)
    assert game.eval("c").tolist() == [1, 2]


def test_a_name_is_checked_before_anything_is_declared() -> None:
    with Game() as game, pytest.raises(bestreply.ScriptError, match="demnd is not a param"):
        game.set(demnd=1)


def test_unset_brings_back_the_scripts_latest_value(game: Game) -> None:
    game.set(data=1, T=2)
    game.run("param data = 7")
    assert game.eval("[data, T]").tolist() == [1, 2]
    game.unset("data", "T")
    assert game.eval("[data, T]").tolist() == [7, 5]


def test_labels_and_owners_come_from_a_table(game: Game) -> None:
    plants = pd.DataFrame({"owner": ["Ås", "B", "Ås"], "cost": [1.0, 2.0, 4.0]})
    game.run("""reset
param owner = []
param c = []
horizon 2
players unique(owner) as firm
  action q[len(owner)] in [0, 12] start 1 by owner
  state earned[i] start 0 next earned[i] + payoff
  payoff sum(j in owned(q), q[j]*(12 - sum(q) - c[j]))
""")
    game.set(owner=plants["owner"], c=plants["cost"])
    assert game.eval("equilibrium")["players"] == ["Ås", "B"]
    rows = game.frame("equilibrium")
    assert rows["player"].tolist() == plants["owner"].tolist()
    np.testing.assert_allclose(rows["q"], [4, 3, 0], atol=1e-8)  # a duopoly of the two cheap plants
    assert game.frame("run")["earned[Ås]"].tolist() == [0, 13]
    assert game.eval("run.final")["earned"].tolist() == [13, 7]

    game.set(owner=["B"] * 3)
    np.testing.assert_allclose(game.eval("equilibrium.q"), [5.5, 0, 0], atol=1e-8)


def test_stages_follow_stackelberg(game: Game) -> None:
    game.run("""reset
param a = 1
player leader
  action x in [0, 30]
  payoff x*(a - x - y)
player follower
  action y in [0, 30] stage 2
  payoff y*(a - x - y)
""")
    game.set(a=12)
    equilibrium = game.eval("equilibrium")
    assert equilibrium["actions"] == pytest.approx({"x": 6, "y": 3})
    assert [later["stage"] for later in equilibrium["later"]] == [2]
    assert game.frame("equilibrium")["payoffs"].tolist() == pytest.approx([18, 9])


def test_only_counters_are_integers(game: Game) -> None:
    assert game.frame("run").select_dtypes("int64").columns.tolist() == ["t"]
    assert game.frame("equilibria").select_dtypes("int64").columns.tolist() == ["equilibrium", "episode"]


def test_misuse_is_explained(game: Game) -> None:
    with pytest.raises(TypeError, match="Pass data with set"):
        game.eval(3)  # type: ignore[arg-type]
    with pytest.raises(TypeError, match="Load one in each worker"):
        pickle.dumps(game)
    assert game.eval("\n  1 + 2\n") == 3


def test_a_whole_result_is_a_dict(game: Game) -> None:
    np.testing.assert_allclose(game.eval("equilibrium")["actions"]["q"], [4, 3])
    game.run("payoff q[i]*(1 - q[-i])")
    assert game.eval("analysis")["rho"] == math.inf


@pytest.mark.parametrize("what", ["run", "equilibrium", "equilibria", "optimum", "analysis", "table", "run.q", "c"])
def test_a_frame_is_what_save_writes(game: Game, tmp_path: Path, what: str) -> None:
    game.run("sweep data in 1..3 show equilibrium.q, run.outcome, data > 1, [1, 2][data]")
    game.run(f'save {what} to "{tmp_path.as_posix()}/saved.csv"')
    saved = pd.read_csv(tmp_path / "saved.csv", float_precision="round_trip")
    pd.testing.assert_frame_equal(game.frame(what), saved, check_dtype=False, check_exact=True)


def test_an_error_has_its_line_caret_and_remedy(game: Game) -> None:
    with pytest.raises(bestreply.ScriptError) as caught:
        game.run("param β = 1\nprint β*dta", name="typo")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.line, error.column, error.remedy) == ("typo", 2, 9, "Did you mean data?")
    assert "    print β*dta\n            ^~~\n" in str(error)
    with pytest.raises(bestreply.NoAnswer):
        game.run("assert β == 2")


def test_reports_and_remarks_go_to_their_streams(game: Game, capsys: pytest.CaptureFixture[str]) -> None:
    game.run("param data = 1\nsolve\nplot run.q")
    out, err = capsys.readouterr()
    assert out.startswith("Equilibrium") and "episode" in out and "<svg" not in out
    assert err == "replaces param data = 0\n"


def test_paths_start_from_the_file_or_the_present_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "inner").mkdir()
    (tmp_path / "a.csv").write_text("x\n1\n")
    (tmp_path / "inner/a.csv").write_text("x\n2\n")
    (tmp_path / "a.game").write_text('param a = csv("a.csv", "x")\nassert false\n')
    monkeypatch.chdir(tmp_path)
    with bestreply.load("a.game") as game:
        monkeypatch.chdir("inner")
        assert game.eval("a[1]") == 1
        assert game.eval('csv("a.csv", "x")[1]') == 2
        with pytest.raises(bestreply.ScriptError, match="will not overwrite"):
            game.run('save game to "../a.game"')
    with pytest.raises(bestreply.ScriptError, match="cannot read a.game"):
        bestreply.load("a.game")
