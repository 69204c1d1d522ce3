"""The results section: its figures, tables, charts and files."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from matplotlib import pyplot

import portfolio as pf
from portfolio.settings.tables import DIRECTIONS
from tests.depth import examples
from tests.support import ROOT, frame, market_of, ragged_closes, random_relatives, seeds

# Buy and hold ends at 1 and at 2.5, and equal weights at 1.125 and 2.25.
SWING, TREND = frame(A=[1, 2, 1], B=[1, 1, 1]), frame(A=[1, 2, 4], B=[1, 1, 1])
BOTH = {"swing": SWING, "trend": TREND}
HOSTILE = "=<b>$x^_%</b>"


class Fixed(pf.Strategy):
    share: float = 1.0

    def start(self, n):
        return [self.share, 1 - self.share]

    def update(self, day):
        return self.start(2)


class Fussy(Fixed):
    def update(self, day):
        assert day.ratios[0] >= 1, "a fall"
        return self.start(2)


@pytest.fixture(autouse=True)
def _files(_isolated):
    SWING.to_csv("swing.csv")
    TREND.to_csv("trend.csv")
    yield
    pyplot.close("all")


@pytest.fixture
def table(cli):
    data = "--prices", "swing.csv", "trend.csv"
    return lambda *arguments: cli("table", "-s", "bah", "-s", "ucrp", *data, *arguments)


def test_the_best_strategy_is_bold_in_each_metrics_direction():
    found = pf.literature_table(["bah", "ucrp"], BOTH, 0)
    assert "| bah | 1.0000 | **2.5000** |\n| ucrp | **1.1250** | 2.2500 |" in found.to_markdown()
    assert r"| best asset\* | 1.0000 | 4.0000 |" in found.to_markdown()
    assert r"ucrp & \textbf{25.0\%} & 0.0\% \\" in found.to_latex("max_drawdown")
    assert "**" not in found.to_markdown("assets_held")
    assert found.frame("assets_held")[0, "trend"].tolist() == [2, 2, 1, 1]
    assert "<b>2.5000</b>" in found._repr_html_()


@examples(5)
@given(seeds)
def test_every_cell_is_that_backtests(seed):
    closes, rules = ragged_closes(seed), {"lag": 1, "risk_free": 0.03, "benchmark": "ucrp"}
    found = pf.literature_table("bah", closes, [0, 50], metric="break_even_bps", **rules)
    for cost in 0, 50:
        expected = pf.backtest(closes, "bah", cost_bps=cost, **rules).summary()
        for metric in expected.columns.drop(["hindsight", "costs_paid", "break_even_bps"]):
            cells = found.frame(metric)[cost, "data"]
            np.testing.assert_allclose(cells, expected[metric][cells.index], 1e-9, 1e-12)
        for metric in "costs_paid", "break_even_bps":
            cell = found.frame(metric)[cost, "data"]["bah"]
            assert cell == pytest.approx(expected[metric]["bah"], nan_ok=True)


def test_data_sets_in_every_form_get_names_of_their_own():
    Path("other").mkdir()
    TREND.to_csv("other/swing.csv")
    given = ["swing.csv", Path("other/swing.csv"), "other", pf.load("trend.csv"), SWING, TREND]
    assert pf.literature_table("bah", given, 0).wealth.loc["bah", 0].to_dict() == pytest.approx(
        {"swing.csv": 1, "other/swing.csv": 2.5, "other": 2.5, "trend": 2.5}
        | {"data": 1, "data #2": 2.5}
    )


def test_a_failure_or_ruin_leaves_the_other_cells():
    sets = BOTH | {"bust": frame(A=[1, 1, 0], B=[1, 1, 1])}
    found = pf.literature_table(
        ["bah", Fixed, Fussy], sets, metric=list(DIRECTIONS)[:5], ranks=True
    )
    assert "| fixed | 1.0000 | **4.0000** | 0 |" in found.to_markdown()
    assert "| fussy | failed | **4.0000** | failed |" in found.to_markdown()
    assert re.match("fussy failed on swing, bust: .*a fall", found.warnings[-1])
    assert found.ranks().ranks.loc["fussy"].tolist() == [3, 1.5, 2.5]
    cells = json.loads(json.dumps(found.to_dict(), allow_nan=False))["cells"]
    assert (cells[2]["wealth"], "a fall" in cells[2]["error"]) == (None, True)
    assert ">failed<" in found.report("r.html").read_text()
    assert (found.export("out") / "ranks-10bp.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(pf.StrategyError, match="a fall"):
        pf.literature_table(Fussy, SWING)


def test_weights_that_saw_the_future_are_doubted_in_a_table_too():
    closes = frame(**dict(zip("ABCD", random_relatives(0, 300).cumprod(axis=0).T, strict=True)))
    ahead = closes.pct_change().shift(-1).dropna()
    oracle = ahead.eq(ahead.max(axis=1), axis=0).astype(float)
    (expected,) = pf.backtest(closes, {"oracle": oracle}).warnings
    assert pf.literature_table({"oracle": oracle}, closes).warnings == [f"data: {expected}"]


def test_json_has_running_time_only_on_request(table):
    assert table("--json").out == table("--json").out
    assert list(table("--json").json["cells"][0]) == ["name", "cost_bps", "dataset", "wealth"]
    assert table("--json", "--metric", "seconds").json["cells"][0]["seconds"] >= 0


def test_options_reach_the_cells(table):
    found = table("--json", "--cost-bps", "A=100,*=0", "--rebalance", "never", "--ranks").json
    assert found["cells"][1]["wealth"] == pytest.approx(1 / 1.005)
    assert found["ranks"][0]["mean_ranks"] == {"bah": 1.5, "ucrp": 1.5}
    out = table("--by", "strategy", "--metric", "wealth,win-ratio", "--format", "markdown").out
    assert "| ucrp at 0 bp | swing | trend |" in out
    assert "| Win ratio | 100.0% | 50.0% |" in out
    assert re.search(r"benchmark \(A\) +1.0000 +4.0000", table("--benchmark", "A").out)


def test_ranks_that_cannot_be_made_are_explained(table):
    assert "under two strategies have win_ratio" in table("--metric", "win_ratio", "--ranks").err


def test_many_data_sets_lose_no_digit_in_a_terminal(cli):
    for at in range(14):
        TREND.to_csv(f"set-{at}.csv")
    out = cli("table", "-s", "bah", "--cost-bps", 0, "--prices", *Path().glob("set-*")).out
    assert out.count("2.5000") == 14


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--metric sharp", "Did you mean 'sharpe'"),
        ("--metric balance", "needs --capital"),
        ("--metric beta --ranks", "--ranks needs a metric"),
        ("--dataset nyse", "There is no data set 'nyse'"),
        ("--prices none.csv", "none.csv"),
        ("--grid window=3", "There is no parameter or setting 'window'"),
        ("--max-weight 0.1 --cost-bps C=1", "On swing: "),
        ("--export swing.csv", "is a file"),
        ("--report swing.csv", "not an HTML file"),
    ],
)
def test_bad_input(table, arguments, message):
    assert message in table(*arguments.split()).error


def test_charts_have_a_panel_for_each_data_set():
    found = pf.literature_table([Fixed, "bah"], BOTH, [0, 100], grid={"share": [1, 0, 0.5]})

    def drawn(chart):
        panels = found.plot(chart).axes
        assert [axes.get_title("left") for axes in panels] == ["swing", "trend"]
        x, y = panels[1].lines[0].get_data()
        return [*x, *np.exp(y)]

    assert drawn("wealth")[3:] == pytest.approx([1, 2, 4])
    assert drawn("costs") == pytest.approx([0, 100, 4, 4 / 1.01])
    assert drawn("share") == pytest.approx([0, 0.5, 1, 1, 2.25, 4])
    assert "| fixed, share=0.5 | 1.1250 | 2.2500 |" in found.to_markdown()
    texts = [text.get_text().strip() for text in found.plot("ranks").axes[0].texts]
    assert {"fixed  1.25", "1.75  bah", f"CD = {1.96 / math.sqrt(2):.2f}"} <= set(texts)
    with pytest.raises(pf.InputError, match="Choices: wealth, costs, ranks, share"):
        found.plot("window")


def test_names_stay_text():
    sets = {HOSTILE: SWING, "../up": TREND}
    found = pf.literature_table({HOSTILE: "bah", "../x": "ucrp"}, sets, 0, by="strategy")
    assert "<b>$x" not in found.report("r.html").read_text() + found._repr_html_()
    assert r"=\textless{}b\textgreater{}\$x\textasciicircum{}\_\%" in found.to_latex()
    found.export("out")
    assert pd.read_csv("out/cells.csv").iloc[0][["name", "dataset"]].tolist() == [f"'{HOSTILE}"] * 2
    assert len(list(Path("out").glob("strategy-*.tex"))) == 4


def test_an_export_repeats_and_replaces_only_itself(table, cli, monkeypatch):
    rules = "--benchmark", "ucrp", "--metric", "win_ratio", "--lag", 1, "--json"
    first = table(*rules, "--export", "out", "--report", "r.html").json
    assert "portfolio table -s bah" in Path("r.html").read_text()
    Path("out/notes.tex").write_text("mine")
    monkeypatch.chdir("out")
    assert cli("table", "--config", "run.toml", "--json").json == first
    again = "table", "--config", "run.toml", "--metric", "wealth", "--cost-bps", 0, "--export", "."
    assert cli(*again).status == 0
    assert {path.name for path in Path().glob("*.tex")} == {
        "notes.tex",
        "wealth-0bp.tex",
        "ranks-0bp.tex",
    }
    Path("costs.pdf").write_text("mine")
    assert "costs.pdf is not from a table's export" in cli(*again).error
    assert Path("costs.pdf").read_text() == "mine"


def test_a_table_writes_nothing_unasked(table):
    assert table().status == 0
    assert {path.name for path in Path().iterdir()} == {"swing.csv", "trend.csv"}


def test_a_sweep_as_figures_and_latex():
    relatives = random_relatives(0, 60, 2)
    grid = {"share": [0, 0.5, 1], "rebalance": [1, "never"]}
    found = pf.sweep(market_of(relatives), Fixed, grid, train=20, refit=20, workers=1)
    shares, schedules = found.plot().axes
    assert np.exp(shares.lines[-1].get_ydata()[::2]) == pytest.approx(relatives.prod(axis=0)[::-1])
    assert [label.get_text() for label in schedules.get_xticklabels()] == ["1", "never"]
    assert len(found.plot("wealth").axes[0].lines) == 6
    assert found.to_latex().count(r"\begin{tabular}") == 4
    assert "| walk-forward |" in found.to_markdown()


@pytest.mark.usefixtures("classic_sets")
def test_the_pamr_papers_tables(cli):
    cells = cli("table", "--config", ROOT / "examples/pamr.toml", "--json").json["cells"]
    found = pd.DataFrame(cells).set_index(["name", "dataset"]).sort_index()
    wealth, pamr = found["wealth"], found.loc["pamr"]
    # Table 4 of Li, Zhao, Hoi and Gopalkrishnan (2012).
    sets = ["nyse-o", "tse", "msci", "djia"]
    assert wealth["bah"][sets].round(2).tolist() == [14.50, 1.61, 0.91, 0.76]
    assert wealth["pamr"][sets[1:]].round(2).tolist() == [264.86, 15.23, 0.68]
    assert f"{wealth['pamr', 'nyse-o']:.2e}" == "5.14e+15"
    # Its table 5.
    assert pamr["alpha_t"][["nyse-o", "djia"]].tolist() == pytest.approx([15.78, 0.2195], rel=0.002)
    assert round(pamr["alpha_p_value"]["djia"], 3) == 0.413
    # The OLPS toolbox, by Li, Sahoo and Hoi.
    sets = ["nyse-o", "nyse-n", "msci", "djia"]
    toolbox = {
        "pamr:variant=1": [5138427764160636, 1255672.181, 15.51152605, 0.6800497941],
        "pamr:variant=2": [4875047263119543, 1356506.839, 16.86599067, 0.7053946706],
    }
    for name, figures in toolbox.items():
        assert wealth[name][sets].tolist() == pytest.approx(figures)


@pytest.mark.usefixtures("classic_sets")
def test_the_papers_sharpe_ratio_is_not_ours():
    found = pf.literature_table("olmar", "nyse-o", 0, risk_free=0.04)
    ratios = [found.frame(metric).iloc[0].item() for metric in ("olps_sharpe", "sharpe")]
    assert np.round(ratios, 2).tolist() == [8.46, 3.27]
