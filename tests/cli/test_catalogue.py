"""Running and listing many strategies at once."""

import inspect
import subprocess
import time

import pytest

import portfolio as pf
from portfolio.strategies import lineup
from portfolio.strategies.catalogue import catalogue
from tests.depth import thorough
from tests.support import ON_CLOSES, ROOT, final, market_of, random_relatives

PRICES = ROOT / "data/prices.csv"
UNIQUE = time.time()  # Compiled code that reads it is in no cache.


@thorough
def test_all_gives_what_each_gives_alone():
    market = market_of(random_relatives(0, periods=300))
    together = pf.backtest(market, "all", cost_bps=5).final_wealth
    assert len(together) > 40
    assert together == {name: final(market, name, cost_bps=5) for name in ON_CLOSES}


def test_a_family_adds_only_what_is_new(backtest):
    wealth = backtest("--prices", PRICES, "-s", "Cost aware", "-s", "band", "-s", "baseline").wealth
    assert list(wealth) == ["tco", "band", "bah", "crp", "ucrp"]


def test_all_names_what_it_leaves_out_and_a_long_run_is_announced(backtest, monkeypatch):
    monkeypatch.setattr(lineup, "LONG_SECONDS", 0)
    run = backtest("--prices", PRICES, "-s", "all", "-s", "corn")
    left_out = [
        "ada-barrons",
        "ftl",
        "vb-ftrl",
        "bk",
        "bnn",
        "corn-k",
        "corn-u",
        "racorn-k",
        "scorn",
    ]
    assert [name for name in ON_CLOSES if name not in run.wealth] == left_out
    assert f"left out {', '.join(left_out)}," in " ".join(run.json["notes"])
    assert "corn rereads the past" in run.err


def test_a_failure_among_many_names_its_strategy():
    class Late(pf.Strategy, compiled=True):
        def update(self, day):
            return day.held * (2.0 if day.t > 30 else 1.0)

    with pytest.raises(pf.StrategyError, match="Late, on close 31"):
        pf.backtest(market_of(random_relatives(0)), ["ucrp", Late, "eg"])


def test_the_docs_table_comes_from_the_classes(cli):
    assert (
        cli("strategies", "--format", "markdown").out in (ROOT / "docs/strategies.md").read_text()
    )
    listed = cli("strategies", "classical").out
    assert "kelly" in listed
    assert "olmar" not in listed


def test_formulas_fit_a_terminal_without_wrapping():
    lines = [line for cls in catalogue().values() for line in inspect.getdoc(cls).splitlines()]
    assert [line for line in lines if line.startswith(" ") and len(line) > 80] == []


@pytest.mark.usefixtures("classic_sets")
def test_the_literatures_table(cli):
    run = cli("table", "-s", "ucrp", "--dataset", "nyse-o,djia", "--json")
    cells = [cell["wealth"] for cell in run.json["cells"] if cell["name"] == "ucrp"]
    assert cells == pytest.approx([27.0752463, 0.81272607, 25.3334306, 0.80612890])
    markdown = cli("table", "-s", "pamr", "--format", "markdown").out
    assert "| At 10 bp | nyse-o | nyse-n | tse | sp500 | msci | djia |" in markdown
    assert "| pamr | 5.14e15 | 1,252,598 |" in markdown
    assert "best CRP$^*$ & 250.60 &" in cli("table", "-s", "bah", "--format", "latex").out
    assert "27.075" in cli("table", "-s", "ucrp").out
    assert "--cost-bps must be" in cli("table", "--cost-bps", "0,ten").error


def test_other_cores_help_only_when_something_must_compile(monkeypatch):
    from portfolio.cli import warming

    class Unseen(pf.Strategy, compiled=True):
        def update(self, day):
            return day.held * (1.0 + 0.0 * UNIQUE)

    started, start = [], subprocess.Popen
    monkeypatch.setattr(warming, "cores", lambda: 2)
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1]
    )
    market, listed = pf.load(PRICES), [catalogue()[name]() for name in ("bah", "crp", "ucrp")]
    final(market)
    with warming.compiling_in_parallel(listed):
        final(market)
    assert started == []
    with warming.compiling_in_parallel(listed):
        final(market, Unseen)
        assert started[0].wait() == 0
    assert [helper.args[-3:] for helper in started] == [["ucrp", "crp", "bah"]]
