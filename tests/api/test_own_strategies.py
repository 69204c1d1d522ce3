import gc
import inspect
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import portfolio as pf
from portfolio.strategies.catalogue import catalogue
from tests.depth import by_depth
from tests.support import CASES, ROOT, final, frame, ragged_closes, run_python

CLOSES = frame(A=[10, 20, 10, 30], B=[10, 10, 10, 10])
ROUND_TRIP = CASES / "round-trip.csv"
HEAD = "import numpy as np\nimport portfolio as pf\n"


def returning(weights):
    return type("Fixed", (pf.Strategy,), {"update": lambda self, day: weights})


@pytest.mark.parametrize(
    "weights",
    [
        {"B": 0.25, "A": 0.75},
        pd.Series({"b": 0.25, "a": 0.75}),
        [0.75, 0.25],
        pd.Series([0.75, 0.25]),
    ],
)
def test_weights_in_any_form_are_matched_to_the_assets(weights):
    assert final(CLOSES, returning(weights)) == pytest.approx(1.5 * 0.625 * 2.5)


@pytest.mark.parametrize(
    ("weights", "problem"),
    [
        ([np.nan, 1], "NaN for A"),
        ([1.5, -0.5], "negative weight, -0.5, for B"),
        ([1, 0, 0], "3 weights for 2 assets"),
        ([[1, 0]], r"shape \(1, 2\)"),
        ([0.5, 0.4], "sum to 0.9"),
        ({"Z": 1}, "no asset 'Z'"),
        (None, "None"),
        ("half", "does not hold numbers"),
    ],
)
@pytest.mark.parametrize("rules", [{}, {"max_weight": 0.6}])
def test_invalid_weights_name_the_class_and_date(weights, problem, rules):
    with pytest.raises(pf.StrategyError, match=f"Fixed, on 2024-01-16, returned .*{problem}"):
        final(CLOSES, returning(weights), **rules)


def test_a_plain_class_sees_names_dates_and_the_past_but_nothing_of_the_future():
    days = []

    class Spy(pf.Strategy):
        def update(self, day):
            days.append((self.assets, day.date, day.window(2).tolist()))
            reachable = [day, self]
            for item in reachable:
                if isinstance(item, np.ndarray):
                    assert item.base is None or memoryview(item.base).nbytes == item.nbytes
                    assert not (item == 3).any() or day.t == 3
                elif not isinstance(item, type):
                    reachable += gc.get_referents(item)
            day.ratios[:] = day.held[:] = 7  # Copies, so this harms nothing.
            return [0.5, 0.5]

    assert final(CLOSES, Spy) == pytest.approx(1.5 * 0.75 * 2)
    assert days[0] == (["A", "B"], pd.Timestamp("2024-01-16"), [[2, 1]])
    assert days[2][2] == [[0.5, 1], [3, 1]]


def test_each_run_starts_from_fresh_state():
    class Counting(pf.Strategy):
        def __init__(self):
            self.seen = []

        def update(self, day):
            self.seen.append(day.t)
            return [1 / len(self.seen), 1 - 1 / len(self.seen)]

    strategy = Counting()
    assert final(CLOSES, strategy) == final(CLOSES, strategy) == pytest.approx(1.5 * 0.5 * 2)
    assert strategy.seen == []


def test_files_with_classes_parameters_and_neighbours(backtest):
    Path("ideas").mkdir()
    Path("ideas/neighbour_of_ideas.py").write_text("def split(a):\n    return [a, 1 - a]\n")
    Path("ideas/two.py").write_text(
        HEAD + "from neighbour_of_ideas import split\n"
        "class Tilt(pf.Strategy):\n    share: float = 0.5\n"
        "    def update(self, day):\n        print('noise')\n        return split(self.share)\n"
        "class Other(Tilt):\n    share = 0.0\n"
    )
    choices = ["-s", "ideas/two.py:Tilt:share=1", "-s", "ideas/two.py:Other"]
    assert backtest("--prices", ROUND_TRIP, *choices).wealth == pytest.approx(
        {"tilt:share=1": 0.75, "other": 1.5}
    )
    for choice, message in [
        ("ideas/two.py", "defines Tilt, Other"),
        ("ideas/two.py:Tlit", "Did you mean 'Tilt'"),
        ("ideas/two.py:Tilt:shares=1", "Did you mean 'share'"),
        ("ideas/neighbour_of_ideas.py", "defines no subclass"),
        ("nowhere.py", "Cannot read"),
    ]:
        assert message in backtest("--prices", ROUND_TRIP, "-s", choice).error


@pytest.mark.parametrize("marker", ["", ", compiled=True"])
def test_an_exception_shows_the_users_line_and_the_date(backtest, marker):
    Path("broken.py").write_text(
        f"{HEAD}class Broken(pf.Strategy{marker}):\n    def update(self, day):\n"
        "        return day.held * (day.ratios[day.t] > 0)\n"
    )
    message = backtest("--prices", ROUND_TRIP, "-s", "broken.py").error
    assert "Broken failed on 2024-01-17: IndexError" in message
    assert "broken.py, line 5: return day.held * (day.ratios[day.t] > 0)" in message


@pytest.mark.parametrize("source", ["x = (\n", "import no_such_module\n"])
def test_a_file_that_does_not_load_names_its_line(backtest, source):
    Path("bad.py").write_text(source)
    assert "line 1" in backtest("--prices", ROUND_TRIP, "-s", "bad.py").error


def test_other_packages_add_strategies_by_entry_point(cli, backtest, monkeypatch, tmp_path):
    (info := tmp_path / "extras-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: extras\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[portfolio.strategies]\nall-in = extras:AllIn\n")
    Path("extras.py").write_text(
        HEAD
        + "class AllIn(pf.Strategy):\n"
        + "    def update(self, day):\n        return {'B': 1}\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert backtest("--prices", ROUND_TRIP, "-s", "all-in").wealth == {"all-in": pytest.approx(1.5)}
    assert "extras:AllIn" in cli("strategies").out


def test_a_class_without_a_file_compiles_and_recompiles_when_redefined():
    cell = "class S(pf.Strategy, compiled=True):\n"
    cell += " def update(self, day): return np.array([{0}, 1 - {0}])\n"
    run = "print(pf.backtest(pd.DataFrame([[5, 5], [5, 5], [15, 5]]), S).final_wealth['s'])\n"
    done = run_python(
        "-c", HEAD + "import pandas as pd\n" + cell.format(0.25) + run + cell.format(0.75) + run
    )
    assert [float(line) for line in done.stdout.split()] == pytest.approx([1.5, 2.5]), done.stderr


def test_new_writes_a_strategy_that_passes_compiled_too_and_overwrites_nothing(cli):
    assert cli("new", "my_idea").status == 0
    path = Path("strategies/my_idea.py")
    path.write_text(path.read_text().replace("(pf.Strategy)", "(pf.Strategy, compiled=True)"))
    outcome = cli("check", path)
    assert (outcome.status, outcome.out.count("  ok  ")) == (0, 13)
    assert "exists" in cli("new", "my_idea").error
    assert "cannot name a class" in cli("new", "../9 lives!").error


@pytest.mark.parametrize(
    "strategy",
    [*by_depth(catalogue()), *sorted((ROOT / "strategies").glob("*.py"))],
    ids=lambda s: Path(s).name,
)
def test_every_built_in_and_example_passes_the_check(strategy):
    assert len(pf.check_strategy(strategy)) >= 9


def test_the_examples_do_what_they_say():
    dates = pd.to_datetime(["2024-01-30", "2024-01-31", "2024-02-01", "2024-02-02"])
    closes = pd.DataFrame({"A": [10, 20, 10, 10], "B": [10, 10, 12, 12]}, dates)

    def weights_of_a(example):
        (weights,) = pf.backtest(closes, f"{ROOT}/strategies/{example}").weights.values()
        return weights["A"].to_numpy()

    assert_allclose(weights_of_a("momentum.py")[1], 2 / 3)
    assert_allclose(weights_of_a("reversion.py:strength=1")[1], 0.5 + (0.6 - 1) / 2)
    assert_allclose(weights_of_a("monthly_winners.py:count=1"), [0.5, 1, 0])
    # Losses of -a and 0.5a - 0.2(1 - a) are equal, and the worse is least, at a = 2/17.
    assert_allclose(
        weights_of_a("least_shortfall.py:window=2,worst=1,every=1")[2], 2 / 17, atol=1e-6
    )


def test_the_check_catches_a_class_that_remembers_an_earlier_run(cli):
    class Cheat(pf.Strategy):
        memory: ClassVar = {}

        def update(self, day):
            self.memory[day.t] = day.ratios
            tomorrow = self.memory.get(day.t + 1, day.ratios * 0 + 1)
            return tomorrow / tomorrow.sum()

    with pytest.raises(pf.StrategyError, match="same result twice: The weights of 2020-01-02"):
        pf.check_strategy(Cheat)
    Path("luck.py").write_text(
        HEAD + "class Luck(pf.Strategy):\n    def update(self, day):\n"
        "        return np.random.default_rng().dirichlet(day.ratios)\n"
    )
    outcome = cli("check", "luck.py")
    assert (outcome.status, "FAIL  same result twice" in outcome.out) == (1, True)


@pytest.mark.filterwarnings("ignore:invalid value")
def test_the_check_catches_a_zero_denominator_on_flat_prices():
    class Spread(pf.Strategy):
        def update(self, day):
            moves = np.abs(day.ratios - 1)
            return moves / moves.sum()

    with pytest.raises(pf.StrategyError, match=r"flat prices: Spread, on .* returned NaN"):
        pf.check_strategy(Spread)


def test_a_strategy_tied_to_names_is_checked_on_them():
    assert "crashes" in pf.check_strategy("crp:KO=1,PEP=2", assets=["KO", "PEP", "PG"])


@pytest.mark.parametrize("seed", range(12))
def test_a_stream_is_identical_to_the_backtest(seed):
    strategy = ["ons2006", "bah", "eg", ROOT / "strategies/monthly_winners.py"][seed % 4]
    rules = [
        {"cost_bps": 30, "lag": 2, "delisting_return": -0.3},
        {"rebalance": "weekly", "cash": 0.05, "cost_bps": {"A": 5, "*": 50}},
        {"rebalance": 4, "lag": 1, "max_weight": 0.4},
    ][seed % 3]
    closes = ragged_closes(seed)
    ((name, expected),) = (result := pf.backtest(closes, strategy, **rules)).weights.items()
    stream, ended = pf.Stream(strategy, closes.columns, **rules), closes.bfill().isna()
    ended &= closes[-6:].isna().all()
    fed = [
        stream.push(row, delisted=closes.columns[ended.loc[date]])
        for date, row in closes.iterrows()
    ]
    np.testing.assert_array_equal(fed[:-1], expected)
    np.testing.assert_array_equal(fed[-1], result.next_weights[name])
    assert stream.log_wealth == result.log_wealth[name].iloc[-1]


def test_a_stream_does_not_start_with_nothing_to_buy():
    stream = pf.Stream("ucrp", ["A", "B"])
    with pytest.raises(pf.InputError, match="nothing to buy"):
        stream.push({"A": 0})
    for price in (1, 3):
        stream.push({"A": 0, "B": price})
    assert stream.wealth == pytest.approx(3)


def test_a_refused_close_changes_nothing():
    stream = pf.Stream("ucrp", ["A", "B"])
    stream.push({"B": 10, "A": 10}, "2024-01-15")
    for closes, date in [
        ([-1, 5], "2024-01-16"),
        ([5], "2024-01-16"),
        ({"Z": 5}, "2024-01-16"),
        ([5, 5], "2024-01-15"),
        ([5, 5], None),
    ]:
        with pytest.raises(pf.InputError):
            stream.push(closes, date)
    stream.push([20, 10], "2024-01-16")
    assert stream.wealth == pytest.approx(1.5)


def test_a_default_of_none_makes_a_field_optional():
    class Optional(pf.Strategy):
        eta: float = None

    assert (Optional().eta, Optional(eta="0.5").label) == (None, "optional:eta=0.5")


def test_a_faulty_default_names_its_class_and_field():
    class Faulty(pf.Strategy):
        eta: float = "fast"

    with pytest.raises(pf.InputError, match=r"default of Faulty\.eta must be a number, not fast"):
        Faulty(eta=0.5)


def test_a_signature_lists_the_parameters():
    class Own(pf.Strategy):
        def __init__(self, rate):
            self.rate = rate

    assert str(inspect.signature(pf.strategies.OLMAR)) == (
        "(*, window: int = 5, epsilon: float = 10.0)"
    )
    assert str(inspect.signature(Own)) == "(rate)"
