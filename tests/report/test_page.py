"""What the report says, in real browsers."""

import math

import pytest
from selenium.webdriver import Keys

import portfolio as pf
from portfolio.strategies.catalogue import catalogue
from tests.depth import thorough
from tests.report.browsers import in_one_browser, rounds
from tests.report.runs import RUNS, walk
from tests.support import LAYOUTS

# The labels of each axis that overlap the one before, or leave the screen.
COLLISIONS = """$$('.x, .y').flatMap((axis) => {
  const labels = [...axis.children].filter((label) => label.offsetWidth);
  const boxes = labels.map((label) => label.getBoundingClientRect());
  const meet = (a, b) => b && a.left < b.right && b.left < a.right
    && a.top < b.bottom - 4 && b.top < a.bottom - 4;
  const isOut = (box) => box.left < 0 || box.right > innerWidth;
  return labels.filter((_, at) => meet(boxes[at], boxes[at - 1]) || isOut(boxes[at]));
}).map((label) => label.textContent)"""
# The numbers in names that are split over two lines.
SPLIT_NUMBERS = """$$('bdi').flatMap((name) => [...name.childNodes])
  .filter((node) => node.nodeType === Node.TEXT_NODE)
  .flatMap((node) => [...node.data.matchAll(/[\\d.]+/g)].filter((found) => {
    const range = new Range();
    range.setStart(node, found.index), range.setEnd(node, found.index + found[0].length);
    return new Set([...range.getClientRects()].map((box) => box.top)).size > 1;
  }).map(() => node.data))"""


@pytest.fixture
def run(cli):
    options = ["--cost-bps", 10, "--benchmark", "CCC", "--json", "--report", "report.html"]
    return cli("backtest", "--prices", LAYOUTS / "clean.csv", *options).json


def names(tab):
    return tab.texts("#leaderboard tbody:not(.hindsight) th")


@in_one_browser
@pytest.mark.parametrize("case", RUNS)
@thorough
def test_extreme_runs_fit_a_phone_and_show_only_what_the_data_supports(tab, report_of, case):
    tab.open(report_of(case).path, width=375)
    tab.each("details:not(.strategy)", "e.open = true")
    for keys in ("", "++" + Keys.HOME):
        tab.press("[data-chart=wealth] .plot", keys or Keys.END)
        tab.js("dispatchEvent(new Event('beforeprint'))")  # Draws what is out of sight.
        assert tab.js("document.documentElement.scrollWidth") == 375
        assert tab.js(COLLISIONS) == []
        words = set(tab.js("document.body.innerText").replace("%", " ").split())
        assert not words & {"nan", "NaN", "Infinity", "None", "Undefined", "undefined"}
        assert not tab.js("$$('path').some((path) => /NaN|Inf/.test(path.getAttribute('d')))")
    assert tab.js(SPLIT_NUMBERS) == []
    charts = set(tab.each("[data-chart]", "e.dataset.chart"))
    absent = {
        "two periods": {"rolling-return", "yearly", "monthly", "average-regret"},
        "undated, 1e18": {"yearly", "monthly"},
        "one strategy, one asset": {"relative", "weights"},
        "total ruin": {"regret", "costs"},
    }
    assert not charts & absent.get(case, set())
    assert case != "sample" or len(charts) == 15


@pytest.mark.parametrize("view", ["", "#from=2020-02&to=2020-04", "#from=2019&to=2020"])
def test_dates_do_not_collide_on_a_phone(tab, report_of, view):
    tab.open(report_of("sample").path, view, width=375, is_scripted=bool(view))
    tab.js("dispatchEvent(new Event('beforeprint'))")
    assert tab.js(COLLISIONS) == []
    assert sum(tab.each("[data-chart=wealth] .x span", "e.offsetWidth > 0")) >= 3


def test_names_stay_text(tab, report_of):
    tab.open(report_of("names").path, "#from=2015-06")
    assert {"</script><b>x</b>", "戦略 $a_b$"} < set(names(tab))
    tab.point("[data-chart=wealth] .plot")
    assert "</script><b>x</b>" in tab.readout("wealth")[1]
    tab.point("[data-chart=weights] .plot", 0.7)
    held = tab.readout("weights")[1]
    assert "トヨタ自動車" in held
    assert "</script><img src=x onerror=alert(1)>" in held
    assert tab.texts("b, img") == []


@in_one_browser
def test_the_numbers_equal_the_json(tab, run):
    tab.open("report.html")
    keys = tab.each("#leaderboard [data-key]", "e.dataset.key")
    cells = "[...e.cells].map((cell) => [cell.textContent, cell.dataset.value])"
    rows = {head[0]: rest for head, *rest in tab.each("#leaderboard tbody tr", cells)}
    expected = {row["name"]: row for row in run["strategies"]}
    expected |= {"best CRP": run["bcrp"], "benchmark (CCC)": run["benchmark"]}
    assert len(keys) == 15
    for name, figures in expected.items():
        for key, (text, value) in zip(keys, rows[name], strict=True):
            if figures.get(key) is None:
                assert text in ("n/a", "inf")
                continue
            assert float(value) == figures[key]
            assert rounds(math.exp(figures[key]) if key == "log_wealth" else figures[key], text)
    assert f"{run['bcrp']['wealth_after_costs']:.4f}" in tab.text("#bcrp")


def test_tables_sort_by_click_and_keyboard_with_hindsight_apart(tab, run):
    tab.open("report.html")
    by_turnover = [row["name"] for row in sorted(run["strategies"], key=lambda r: r["turnover"])]
    tab.click("[data-key=turnover] button")
    assert names(tab)[:4] == by_turnover[:0:-1]
    tab.press("[data-key=turnover] button", Keys.ENTER)
    assert names(tab)[2:] == by_turnover[1:]
    assert tab.each("#leaderboard [aria-sort]", "e.ariaSort") == ["ascending"]
    assert "best CRP" in tab.text("#leaderboard .hindsight")


def test_it_reads_the_same_without_javascript(tab, run):
    figures = "#verdict, table:not(#range), figcaption, .bar-rows, .legend, .y"
    scripted = tab.open("report.html").each(figures, "e.textContent.replace(/\\s/g, '')")
    tab.open("report.html", is_scripted=False)
    assert tab.each(figures, "e.textContent.replace(/\\s/g, '')") == scripted
    assert tab.texts("button, input") == []
    widths = tab.each("[data-chart=wealth] path", "e.getBBox().width")
    assert widths == [2000] * (len(run["strategies"]) + 3)


def test_paper_and_ink_follow_the_colour_scheme(tab, report_of):
    tab.open(report_of("flat").path)
    light = ["rgb(255, 255, 255)", "rgb(38, 44, 53)"]
    dark = ["rgb(21, 24, 29)", "rgb(221, 226, 232)"]
    colours = tab.each("body, [data-chart=bcrp] i", "getComputedStyle(e).backgroundColor")
    assert colours[:2] == (dark if tab.driver.name == "firefox" else light)


def test_pages_stay_small(report_of):
    assert report_of("sample").path.stat().st_size < 1.5e6
    assert report_of("100,000 periods").path.stat().st_size < 1.5e6
    # As many strategies as there are built in, and all of the restless kind that packs worst.
    crowd = [f"olmar:window={2 + k}" for k in range(len(catalogue()))]
    assert pf.backtest(pf.dataset("sample"), crowd).report("all.html").stat().st_size < 5e6


def test_a_table_that_is_printed_over_two_pages_has_its_headings_on_both(tab):
    found = pf.sweep(walk(30, 2), "eg", {"eta": "lin:1:2:80"})
    pages = [page for page in tab.open(found.report("r.html")).printed() if page.count("eg:") > 3]
    assert len(pages) > 1
    assert all("Turnover" in page for page in pages)


def test_print_keeps_every_column_and_names_each_strategys_page(tab):
    strategies = [f"olmar:window={k},epsilon=12.5" for k in range(11, 20)]
    closes = walk(1700, 4, "W")
    result = pf.backtest(closes, strategies, benchmark="S0")
    pages = tab.open(result.report("report.html")).printed()
    lines = [line.split() for page in pages for line in page.splitlines()]
    yearly = result.yearly_returns
    headings = [word for line in lines if line[:1] == ["Strategy"] for word in line]
    assert set(map(str, range(2015, 2048))) <= set(headings)
    assert {"Wealth", "Beta", "Break-even"} <= set(headings)
    last_year = {f"{100 * value:z.1f}" for value in yearly.iloc[-1]}
    assert last_year <= {line[-1] for line in lines if line}
    assert len(pages) < 2 * len(strategies)
    own = [page for page in pages if "Weights over time" in page]
    assert len(own) == len(strategies)
    for name, page in zip(result.ranking, own, strict=True):
        assert [other for other in strategies if other in page] == [name]
        assert page.count(name) >= 4
        assert "Monthly returns" in page
