"""Small inputs on which backtesters go wrong. Each value is worked by hand."""

import pytest

from tests.support import CASES

MOSTLY_STOCK = "crp:STOCK=90,COIN=10"
MONTHLY = ["--rebalance", "monthly", "-s", "ucrp", "-s", "bah", "-s", MOSTLY_STOCK]
MEMBERS = ["--members", CASES / "members.csv"]


@pytest.mark.parametrize(
    ("case", "options", "expected", "reported"),
    [
        ("crash", [], {"ucrp": 0.51}, "1 cell clipped"),
        ("round-trip", [], {"ucrp": 1.125, "bah": 1}, ""),
        ("round-trip", ["--rebalance", 5], {"ucrp": 1}, ""),
        ("flat", ["--cost-bps", 100], dict.fromkeys(["ucrp", "bah", "ogd", "ons"], 1 / 1.01), ""),
        ("gap", [], {"ucrp": 0.75, "bah": 0.75}, "A 2024-01-17 (2 closes)"),
        (
            "late",
            [],
            {"ucrp": 1.3915, "bah": 1.3915},
            "B 2024-01-17. All have closes from 2024-01-17",
        ),
        ("late", ["-s", "crp:A=60,B=40"], {"crp:A=60,B=40": 1.280904}, "listed after the start"),
        ("holiday-start", MONTHLY, {"ucrp": 1.55, "bah": 1.55, MOSTLY_STOCK: 1.19}, ""),
        (
            "holiday-start",
            [*MONTHLY, "--lag", 1],
            {"ucrp": 1.55, "bah": 1.55, MOSTLY_STOCK: 1.19},
            "",
        ),
        ("weekend-rebalance", MONTHLY, {"ucrp": 3, MOSTLY_STOCK: 2.28}, "STOCK 2024-06-01"),
        ("banned", ["--groups", CASES / "banned-groups.csv"], {"ucrp": 1, "bah": 1, "ons": 1}, ""),
        ("long-gap", ["--long-gaps", "halt"], {"ucrp": 2.625}, "B 2024-03-15 (5 closes)"),
        ("long-gap", ["--long-gaps", "exit"], {"ucrp": 1.05}, "leaving the universe: B 2024-02-15"),
        ("members-prices", MEMBERS, {"ucrp": 1.21275, "bah": 1.2075}, "1 joined and 1 left"),
        ("horse-race", ["--kind", "relatives"], {"ucrp": 1}, "lost in full"),
        ("delisted", [], {"ucrp": 1.21275, "bah": 1.2155}, "delisted"),
        ("delisted", ["--delisting-return", -0.3], {"ucrp": 1.05 * 0.9 * 1.1}, "delisted"),
        ("bankrupt", [], {"ucrp": 0.605, "bah": 0.605}, "lost in full: B 2024-01-16"),
        ("repeated", [], {"ucrp": 1.125}, "1 repeated row counted once (2024-01-16)"),
        ("names", [], {"ucrp": 1.35}, ""),
    ],
)
def test_wealth(backtest, case, options, expected, reported):
    outcome = backtest("--prices", CASES / f"{case}.csv", *options)
    assert {name: outcome.wealth[name] for name in expected} == pytest.approx(expected)
    assert reported in " ".join(outcome.json["warnings"])
    assert reported in outcome.err


def test_the_bcrp(backtest):
    falling = backtest("--prices", CASES / "falling.csv").json["bcrp"]
    assert (falling["wealth"], falling["max_drawdown"]) == pytest.approx((0.45, 0.55))
    assert falling["weights"] == {"A": 1, "B": 0}
    assert backtest("--prices", CASES / "round-trip.csv").json["bcrp"]["wealth"] == pytest.approx(
        1.125
    )
    assert backtest("--prices", CASES / "gap.csv").json["bcrp"]["wealth"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("case", "options", "bcrp", "best"),
    [
        ("late", [], 1.3915, ("A", 1.331)),
        ("banned", ["--groups", CASES / "banned-groups.csv"], 1, ("A", 8)),
        ("members-prices", MEMBERS, 1.21275, ("B", 1.2)),
        ("horse-race", ["--kind", "relatives"], 1, ("A", 0)),
    ],
)
def test_hindsight_credits_nothing_from_outside_the_universe(backtest, case, options, bcrp, best):
    found = backtest("--prices", CASES / f"{case}.csv", *options).json
    assert found["bcrp"]["wealth"] == pytest.approx(bcrp)
    assert (found["best_asset"]["name"], found["best_asset"]["wealth"]) == pytest.approx(best)


def test_a_long_gap_is_refused_until_it_is_explained(backtest):
    message = backtest("--prices", CASES / "long-gap.csv").error
    assert "B has no close from 2024-03-15 to 2024-07-15" in message
    assert "--long-gaps halt" in message
    assert backtest("--prices", CASES / "long-gap.csv", "--start", "2024-08").status == 0


def test_a_closed_market_is_not_taken_for_a_delisting(cli):
    options = ["--prices", CASES / "weekend-end.csv", "-s", MOSTLY_STOCK, "--capital", 1000]
    orders = cli("next", *options, "--json").json["orders"]
    assert [(row["order"], row["date"]) for row in orders] == [(9, "2024-05-31"), (1, "2024-06-01")]
    assert "2024-05-31" in cli("next", *options).out


def test_monthly_data_is_annualised_by_its_dates(backtest):
    result = backtest("--prices", CASES / "monthly.csv").json
    assert result["periods_per_year"] == pytest.approx(12)
    assert result["strategies"][0]["cagr"] == pytest.approx(0.126825, abs=1e-6)


def test_names_stay_as_typed(cli, backtest):
    names = ["NA", "CASH", "0700", "<b>x</b>", "=1+1", "$a_b$"]
    assert backtest("--prices", CASES / "names.csv").json["assets"] == names
    assert backtest("--prices", CASES / "names.csv", "--cash", 0).json["assets"] == [
        *names,
        "CASH*",
    ]
    for name in names:
        assert (
            f"({name})" in cli("backtest", "--prices", CASES / "names.csv", name, "--no-report").out
        )


@pytest.mark.parametrize("case", ["conflicting", "zero-tick", "negative"])
def test_impossible_prices_name_the_asset_and_date(backtest, case):
    message = backtest("--prices", CASES / f"{case}.csv").error
    assert ": A " in message
    assert "2024-01-16" in message
