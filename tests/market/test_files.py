import gzip
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import portfolio as pf
from portfolio.market import limits
from tests.depth import examples
from tests.support import LAYOUTS, ragged_closes, random_relatives, run_python, seeds

KINDS = {"olps_relatives.csv": "relatives", "ken_french_daily.csv": "percent"}
CLEAN = pd.read_csv(LAYOUTS / "clean.csv", index_col=0, parse_dates=True)
TEXT = (LAYOUTS / "clean.csv").read_text()
LONG = CLEAN.melt(ignore_index=False, var_name="Ticker", value_name="Close").reset_index()
BARS = pd.concat({"Open": CLEAN + 1, "Adj Close": CLEAN, "Close": CLEAN + 9}, axis=1)


def saved(content, name="prices.csv"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def assert_is_clean(market):
    assert_allclose(market.select(CLEAN).relatives, (CLEAN / CLEAN.shift())[1:], rtol=1e-12)
    assert len(market.assets) == 3
    assert list(market.dates) == list(CLEAN.index)


@pytest.mark.parametrize("path", sorted(LAYOUTS.iterdir()), ids=lambda path: path.name)
def test_every_vendor_layout_gives_the_clean_result(backtest, path):
    kind = ["--kind", KINDS[path.name]] if path.name in KINDS else []
    outcome = backtest("--prices", path, *kind, "-s", "bah", "-s", "ucrp")
    rounded = path.name in ("crsp_long.csv", "ken_french_daily.csv")
    found = [*outcome.wealth.values(), outcome.json["bcrp"]["wealth"]]
    assert found == pytest.approx(
        [1.16468186, 1.16967705, 1.16995863], rel=1e-5 if rounded else 1e-8
    )
    assert sorted(name[:3] for name in outcome.json["assets"]) == ["AAA", "BBB", "CCC"]
    assert outcome.json["periods"] == 23


RESAVED = {
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "UTF-16 with tabs": TEXT.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(TEXT.encode()),
    "pipes and spaces": TEXT.replace(",", " | "),
    "aligned with spaces": TEXT.replace(",", "    "),
    "Excel's separator hint": "sep=;\n" + TEXT.replace(",", ";"),
    "titles": "Prices, daily, in USD\nExported 2024-04-06\n# 24 rows, 3\n\n" + TEXT,
    "padded title": "Closes 2024,,,\n,,,\n" + TEXT,
    "units row": TEXT.replace("CCC\n", "CCC\n,USD,USD,USD\n"),
    "blank rows": TEXT.replace("\n", "\n\n") + ",,,\n",
    "footer and total": TEXT + "Total,1.5,2.5,3.5\nSource: a vendor, 2024\n",
    "remark midway": TEXT.replace("2024-04-01", "Easter holiday\n2024-04-01"),
    "joined files": TEXT.replace("2024-04-01", "Date,AAA,BBB,CCC\n2024-04-01"),
    "trailing separator": TEXT.replace("\n", ",\n"),
    "remarks column": CLEAN.assign(Remarks="checked").to_csv(),
    "parts of the date": CLEAN.assign(Year=2024, Week=CLEAN.index.isocalendar().week).to_csv(),
    "long, unknown close": LONG.rename(columns={"Close": "Mid"}).assign(Volume=9).to_csv(),
    "row numbers": CLEAN.reset_index().to_csv(),
    "dates last": CLEAN.reset_index().iloc[:, ::-1].to_csv(index=False),
    "shuffled": CLEAN.sample(frac=1, random_state=0).to_csv(),
    "Swiss numbers": CLEAN.map("CHF {:,.2f}".format).to_csv(sep=";").replace(",", "'"),
    "euros": CLEAN.map("{:_.2f} €".format).to_csv(sep=";").replace(".", ",").replace("_", " "),
    "exponents": CLEAN.to_csv(float_format="%.8E"),
    "whole cents with commas": (CLEAN * 100).map("{:,.0f}".format).to_csv(),
    "tenths of cents": CLEAN.to_csv(sep=";", decimal=",", float_format="%.3f"),
    "fields after names": BARS.set_axis([f"{n}.{f}" for f, n in BARS], axis=1).to_csv(),
    "fields before names": BARS.set_axis([f"{f}_{n}" for f, n in BARS], axis=1).to_csv(),
    "flattened tuples": BARS.set_axis(list(map(str, BARS)), axis=1).to_csv(),
    "side by side": pd.concat([CLEAN[[n]].reset_index() for n in CLEAN], axis=1).to_csv(
        index=False
    ),
    "long, shuffled": LONG.sample(frac=1, random_state=0).to_csv(index=False),
    "long, unknown headings": LONG.set_axis(["when", "what", "level"], axis=1).to_csv(index=False),
    "long, no headings": LONG.to_csv(index=False, header=False),
    "long, blank rows": LONG.to_csv(index=False).replace("\n", "\n\n"),
    "long, closing times": LONG.assign(
        Date=LONG.Date + pd.to_timedelta(LONG.Ticker.map({"AAA": 16, "BBB": 17, "CCC": 15}), "h")
    ).to_csv(index=False),
    "unix seconds": CLEAN.set_axis(CLEAN.index.as_unit("s").asi8).to_csv(index_label="time"),
    "Excel day numbers": CLEAN.set_axis((CLEAN.index - pd.Timestamp("1899-12-30")).days).to_csv(),
    "French month names": CLEAN.to_csv(date_format="%d %b %Y")
    .replace("Mar", "mars")
    .replace("Apr", "avr."),
} | {
    form: CLEAN.to_csv(date_format=form)
    for form in [
        *("%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%d-%m-%y", "%Y/%m/%d", "%Y%m%d", "%Y.%m.%d"),
        *("%d-%b-%y", "%b %d, %Y", "%A, %d %B %Y", "%d%b%Y", "%Y年%m月%d日", "%a %d/%m/%Y"),
        *("%m/%d/%Y 4:00 PM", "%Y-%m-%dT00:00:00.000Z", "%Y-%m-%d 00:00:00+09:00"),
    ]
}


@pytest.mark.parametrize("content", RESAVED.values(), ids=RESAVED)
def test_resavings_give_the_clean_market(content):
    assert_is_clean(pf.load(saved(content)))


@pytest.mark.parametrize("table", [CLEAN, BARS, BARS.swaplevel(axis=1).sort_index(axis=1), LONG])
def test_frames_workbooks_and_parquet(table):
    table.to_excel("prices.xlsx")
    table.to_parquet("prices.parquet")
    for source in (table, "prices.xlsx", "prices.parquet"):
        assert_is_clean(pf.load(source))


@pytest.mark.parametrize(
    "table",
    [
        CLEAN.reset_index(),
        CLEAN.tz_localize("Asia/Tokyo"),
        CLEAN.set_axis(CLEAN.index.date),
        CLEAN.set_axis(CLEAN.index.strftime("%d/%m/%Y")),
        CLEAN.set_axis(CLEAN.index.strftime("%Y%m%d").astype(int)),
        CLEAN.to_period("D"),
        CLEAN.astype("Float64").iloc[::-1],
        CLEAN.astype(str),
        LONG.set_index(["Ticker", "Date"]),
        LONG.set_index(["Date", "Ticker"])["Close"],
    ],
)
def test_dataframes_in_other_forms(table):
    before = table.copy()
    assert_is_clean(pf.load(table))
    assert table.equals(before)


def test_a_workbook_with_a_sheet_for_each_asset_or_each_field():
    with pd.ExcelWriter("assets.xlsx") as book:
        pd.DataFrame(["Read me", 3]).to_excel(book, sheet_name="About", header=False, index=False)
        for name in CLEAN:
            CLEAN[name].rename("Close").to_excel(book, sheet_name=name)
    assert_is_clean(pf.load("assets.xlsx"))
    with pd.ExcelWriter("fields.xlsx") as book:
        (CLEAN * 0 + 5).to_excel(book, sheet_name="Volumes")
        CLEAN.to_excel(book, sheet_name="Closes")
    with pytest.raises(pf.InputError, match="sheet"):
        pf.load("fields.xlsx")
    assert_is_clean(pf.load("fields.xlsx", sheet="Closes"))


def test_several_paths_and_standard_input(backtest):
    files = sorted((LAYOUTS / "yahoo").iterdir())
    outcome = backtest("--prices", *files, "ccc,aaa", "BBB")
    assert outcome.json["assets"] == ["CCC", "AAA", "BBB"]
    assert "Read the column Adj Close." in outcome.json["notes"]
    assert_is_clean(
        pf.load([saved(CLEAN[10:].to_csv(), "b.csv"), saved(CLEAN[:12].to_csv(), "a.csv")])
    )
    piped = run_python("-m", "portfolio", "inspect", "--prices", "-", input=TEXT)
    assert "3 assets, 23 periods" in piped.stdout


@pytest.mark.parametrize(("header", "index"), [(True, True), (True, False), (False, False)])
def test_undated_files(header, index):
    table = pd.DataFrame(CLEAN.to_numpy())
    market = pf.load(saved(table.to_csv(header=header, index=index)))
    assert market.dates is None
    assert_allclose(market.relatives, (table / table.shift())[1:])


@pytest.mark.parametrize(
    "names", ["LOW,OPEN,NAV", "7203,0700,6758", "T,DAY,TIME", "LAST,RET,KO", "Société,NA,日本"]
)
def test_tickers_that_resemble_headings_or_numbers_stay_assets(names):
    assert pf.load(saved(TEXT.replace("AAA,BBB,CCC", names))).assets == tuple(names.split(","))


def test_a_volume_is_never_taken_for_an_asset():
    table = CLEAN[["AAA"]].assign(Volume=range(1, 25))
    for source in (table, saved(table.to_csv())):
        assert_allclose(pf.load(source).relatives, pf.load(CLEAN[["AAA"]]).relatives)


def test_crsp_follows_a_company_through_a_change_of_ticker():
    rows = ["1,20240102,FB,C", "1,20240103,META,0.1", "2,20240102,META,C", "2,20240103,METV,-0.1"]
    market = pf.load(saved("\n".join(["PERMNO,date,TICKER,RET", *rows])))
    assert market.assets == ("META", "METV")
    assert_allclose(market.relatives, [[1.1, 0.9]])


def test_ambiguous_dates_name_the_option_unless_something_settles_them(backtest):
    short = saved(CLEAN[:5].to_csv(date_format="%d/%m/%Y"), "folder/short.csv")
    assert "--date-order dmy or mdy" in backtest("--prices", short).error
    assert backtest("--prices", short, "--date-order", "dmy").json["end"] == "2024-03-08"
    assert backtest("--prices", short, "--date-order", "mdy").json["end"] == "2024-08-03"
    saved(CLEAN.add_suffix("2").to_csv(date_format="%d/%m/%Y"), "folder/whole.csv")
    assert pf.load("folder").periods == 23
    months = CLEAN.set_axis(pd.date_range("2020", periods=24, freq="MS"))
    for form in ("%d/%m/%Y", "%m/%d/%Y"):
        assert pf.load(saved(months.to_csv(date_format=form))).frequency == "monthly"


def test_the_whole_column_decides_the_decimal_mark():
    def closes(*cells, **hints):
        text = "Date;A\n" + "".join(f"2024-01-1{at};{cell}\n" for at, cell in enumerate(cells))
        return pf.load(saved(text), **hints).relatives[:, 0].tolist()

    assert closes("800", "1.200") == closes("800", "1,200") == [1.5]
    assert closes("2", "3.000") == closes("2", "3,000") == [1.5]
    assert closes("1.000", "2.000", "3.000,0") == [2, 1.5]
    with pytest.raises(pf.InputError, match="Add decimal"):
        closes("50", "1,500")
    assert closes("50", "1,500", decimal=".") == [30]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("returns", CLEAN.pct_change()),
        ("percent", 100 * CLEAN.pct_change()),
        ("relatives", CLEAN / CLEAN.shift()),
    ],
)
def test_returns_are_not_taken_for_prices(kind, values):
    for table in (values, values[1:], values[1:5]):
        with pytest.raises(pf.InputError, match=f"Add kind='{kind}'"):
            pf.load(saved(table.to_csv()))
    for table in (values, values[1:]):
        assert_is_clean(pf.load(saved(table.to_csv()), kind=kind))


@given(seeds, st.integers(2, 300), st.integers(1, 6), st.sampled_from([0.003, 0.02]))
def test_prices_rebased_to_one_are_still_prices(seed, periods, n, spread):
    relatives = random_relatives(seed, periods, n, spread)
    closes = pd.DataFrame(np.cumprod(np.vstack([np.ones(n), relatives]), axis=0))
    try:
        market, doubt = pf.load(closes), None
    except pf.InputError as error:
        market, doubt = pf.load(closes, kind="prices"), str(error)
    assert_allclose(market.relatives, relatives)
    if doubt:  # Only a short walk can pass for noise around 1.
        assert periods >= 7
        assert periods * n < 200
        assert "--kind prices" in doubt


def test_choosing_only_assets_without_a_close_names_them():
    market = pf.load(pd.DataFrame({"A": [5, 6, None, None], "B": [5, 6, 7, 8]})).between(2)
    with pytest.raises(pf.InputError, match="no close for A"):
        market.select(["A"])


def test_kind_prices_overrides_the_doubt():
    pegged = pd.DataFrame(random_relatives(0, spread=0.001))
    assert pf.load(pegged, kind="prices").periods == 39


def test_options_name_the_columns(backtest):
    table = LONG.set_axis(["when", "what", "mid"], axis=1).assign(
        desk="x", spread=2.5, settled="2030-01-01"
    )
    path = saved(table.iloc[:, ::-1].to_csv(index=False))
    dates = ["--prices", path, "--date-column", "when"]
    assert "--asset-column" in backtest(*dates).error
    assert "--price-column" in backtest(*dates, "--asset-column", "what").error
    outcome = backtest(*dates, "--asset-column", "what", "--price-column", "MID")
    assert outcome.wealth["ucrp"] == pytest.approx(1.16967705)
    unadjusted = backtest("--prices", LAYOUTS / "yahoo", "--price-column", "close")
    assert unadjusted.wealth["ucrp"] == pytest.approx(1.155040, abs=1e-6)


FOREIGN_BARS = (
    (LAYOUTS / "stooq/AAA.csv").read_text().replace("Open,High,Low,Close,Volume", "a,b,c,d,e")
)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "No table of prices"),
        ("Date,A,B\n", "No table of prices"),
        (bytes(range(256)), "No table of prices"),
        (b"PK\x03\x04 broken", "as a workbook"),
        (b"PAR1 broken", "as Parquet"),
        (gzip.compress(TEXT.encode())[:-30] + bytes(4), "Cannot read"),
        ("Date,A\n2024-01-15,5\n", "two closes"),
        (TEXT.replace("61.89", "6l.89"), "line 4: '6l.89' under BBB is not a number"),
        (
            TEXT.replace("61.89", '"61,89"'),
            "line 4: '61,89' under BBB does not use the decimal mark",
        ),
        (TEXT.replace("1023.39", "1,023.39"), "line 4: column 5 has a value but no heading"),
        (TEXT.replace("03-06", "13-06"), "line 4: '2024-13-06' is not a date"),
        (TEXT.replace("2024-03-06", ""), "line 4: '' is not a date"),
        (TEXT.replace("2024-03-04", "start"), "line 2: 'start' is not a date"),
        (TEXT.replace("2024-04-05", "today"), "line 25: 'today' is not a date"),
        (TEXT.replace("2024-04-01", "Date,CCC,BBB,AAA\n2024-04-01"), "the headings change"),
        (TEXT.replace("CCC", "AAA"), "two columns named AAA"),
        (CLEAN.T.to_csv(), "Transpose"),
        (CLEAN.assign(Volume=range(24)).to_csv(), "price_column"),
        ("Year,Month,A\n2024,1,5.5\n2024,2,6.5\n", "one column of dates"),
        (FOREIGN_BARS, "like a high or a low"),
        (
            LONG.to_csv(index=False) + "2024-03-05,BBB,61\n",
            "BBB has two different values on 2024-03-05",
        ),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_what_cannot_be_read_is_named(content, message):
    with pytest.raises(pf.InputError, match=re.escape(message)):
        pf.load(saved(content))


def test_a_bad_close_outside_the_choice_does_not_stop_the_run():
    path = saved(TEXT.replace("61.89", "-1"))
    assert pf.load(path, ["AAA"]).periods == 23
    assert pf.load(path, start="2024-03-07").periods == 20


def test_inputs_past_the_limits_are_refused(monkeypatch):
    with Path("huge.csv").open("wb") as sparse:
        sparse.truncate(limits.MOST_BYTES + 1)
    with pytest.raises(pf.InputError, match="limit of 2 GB"):
        pf.load("huge.csv")
    monkeypatch.setattr(limits, "MOST_CELLS", 50)
    with pytest.raises(pf.InputError, match="24 dates and 3 assets"):
        pf.load(LONG)


@given(
    seeds,
    st.sampled_from(",;\t"),
    st.booleans(),
    st.booleans(),
    st.sampled_from(["", "NA", "#N/A", "-"]),
)
def test_ragged_markets_survive_saving(seed, separator, newest_first, long, missing):
    closes = ragged_closes(seed)
    table = (
        closes.melt(ignore_index=False, var_name="symbol", value_name="close") if long else closes
    )
    text = table.iloc[:: -1 if newest_first else 1].to_csv(
        sep=separator,
        decimal="," if separator == ";" else ".",
        na_rep=missing,
        date_format="%d/%m/%Y",
    )
    np.testing.assert_array_equal(pf.load(saved(text)).moves, pf.load(closes).moves)


@examples(300)
@given(
    st.sampled_from(sorted(LAYOUTS.glob("*.csv")) + sorted(LAYOUTS.glob("*/AAA.csv"))), st.data()
)
def test_damaged_files_give_a_market_or_a_clear_error(path, data):
    content = io.BytesIO(path.read_bytes()[: data.draw(st.integers(0, 900))])
    for _ in range(data.draw(st.integers(0, 4))):
        content.seek(data.draw(st.integers(0, len(content.getvalue()))))
        content.write(
            data.draw(st.sampled_from([b",", b"\n", b'"', b";", b"-", b"9", b"x", b" ", b"\xff"]))
        )
    try:
        market = pf.load(saved(content.getvalue()))
    except pf.InputError as error:
        assert "prices.csv" in str(error)  # noqa: PT017
    else:
        assert np.isfinite(market.relatives).all()
