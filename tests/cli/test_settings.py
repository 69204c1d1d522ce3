"""One declaration drives the options, the keywords, the grids and the settings file."""

import inspect
import shutil
import tomllib
from pathlib import Path

import pytest

import portfolio as pf
from portfolio.settings.declaring import option
from portfolio.settings.trading import BacktestSettings
from tests.support import CASES, LAYOUTS, ROOT, final, frame

CLOSES = frame(A=[1, 2, 1], B=[1, 1, 1])
ROUND_TRIP = CASES / "round-trip.csv"


@pytest.mark.parametrize("name", BacktestSettings.declared())
def test_each_setting_is_a_documented_keyword_and_an_option(name, cli, backtest):
    for command, function in (("backtest", pf.backtest), ("sweep", pf.sweep)):
        assert name in inspect.signature(function).parameters
        assert f"\n    {name}: " in function.__doc__
        assert f"{option(name)} " in cli(command, "--help").out
    assert name in backtest("--prices", ROUND_TRIP, "-s", "ucrp").json["settings"]


def test_help_is_grouped_by_topic(cli):
    text = cli("backtest", "--help").out
    assert text.index("\nTrading:") < text.index("--lag") < text.index("\nLimits:")


@pytest.mark.parametrize(
    "call",
    [
        lambda **typo: pf.backtest(CLOSES, **typo),
        lambda **typo: pf.sweep(CLOSES, "ucrp", **typo),
        lambda **typo: pf.Stream("ucrp", "AB", **typo),
    ],
)
def test_a_mistyped_keyword_gets_a_suggestion(call):
    with pytest.raises(pf.InputError, match=r"no setting 'max_wieght'\. Did you mean 'max_weight'"):
        call(max_wieght=0.5)


def test_python_names_keywords_and_the_command_line_options(backtest):
    with pytest.raises(pf.InputError, match=r"at max_weight=0.2 cannot .* or add cash\.$"):
        final(CLOSES, max_weight=0.2)
    assert (
        "at --max-weight 0.2 cannot" in backtest("--prices", ROUND_TRIP, "--max-weight", 0.2).error
    )


def test_warnings_name_settings_as_errors_do(cli):
    Path("p.csv").write_text('Date;A;B\n2024-01-15;"1,500";"2,000"\n2024-01-16;"1,250";"2,125"\n')
    in_python, printed = pf.load("p.csv").notes[0], cli("inspect", "--prices", "p.csv").out
    assert "(decimal .)" in in_python
    assert "(--decimal .)" in " ".join(printed.split())
    options = "--prices", "p.csv", "-s", "eg", "--train", "2y", "--no-report"
    assert "within --train 2y of" in cli("sweep", *options).err
    assert "within train='2y' of" in pf.sweep(pf.load("p.csv"), "eg", train="2y").warnings[0]


@pytest.mark.parametrize(
    ("options", "rate"), [((), 0), (("--cash", 0.02), 2), (("--margin-rate", 0.06), 6)]
)
def test_a_leveraged_run_says_what_borrowing_costs(cli, options, rate):
    run = cli(
        "backtest", "--prices", ROUND_TRIP, "-s", "ucrp", "--no-report", "--leverage", 2, *options
    )
    assert f"margin at {rate}% a year" in " ".join(run.out.split())


def test_a_settings_file_has_paths_of_its_own_and_options_override_it(cli, backtest):
    Path("study").mkdir()
    shutil.copy(ROUND_TRIP, "study/p.csv")
    Path("study/run.toml").write_text(
        'prices = "p.csv"\nstrategies = ["ucrp"]\nstart = 2024-01-15\nrebalance = 5\n'
        "train = 1\ncost-bps = { A = 100, B = 100 }\n[groups.first]\nassets = ['A']\nmax = 0.9\n"
    )
    config = ["--config", "study/run.toml"]
    assert backtest(*config).wealth == {"ucrp": pytest.approx(1 / 1.01)}
    assert backtest(*config, "--rebalance", 1, "--cost-bps", 0).wealth["ucrp"] == pytest.approx(
        1.125
    )
    assert (
        backtest(*config, "--dataset", "sample", "--start", 2022).error.count("no asset 'A'") == 1
    )
    assert cli("next", *config, "--json").json["due"] is False
    assert cli("sweep", *config, "--no-report", "--json").json["walk_forward"]["periods"] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cost_pbs = 1", "Did you mean 'cost_bps'"),
        ("lag: 1", "as TOML"),
        ("lag = -1", "--lag must be a whole number at least 0"),
        ("strategy = 5", "--strategy must be text"),
        ("max-weight = 1\nmax_weight = 1", "sets max_weight twice"),
        ("groups = 5", "--groups must be a file"),
        ("members = 5", "--members must be a file"),
    ],
)
def test_a_bad_settings_file_is_named(backtest, text, message):
    Path("run.toml").write_text(text)
    assert message in backtest("--prices", ROUND_TRIP, "--config", "run.toml").error


def test_an_export_repeats_its_run_from_anywhere(backtest, monkeypatch):
    shutil.copy(LAYOUTS / "clean.csv", "p.csv")
    shutil.copy(ROOT / "strategies/momentum.py", "m.py")
    Path("groups.csv").write_text("group,max,assets\npair,0.6,AAA BBB\n")
    Path("members.csv").write_text("asset,start,end\nAAA,,\nBBB,,2024-03-20\nCCC,,\n")
    options = "--prices p.csv -s m.py:decay=0.5 -s mix:eg+m.py --cost-bps AAA=5,*=20 --clip inf"
    options += " --groups groups.csv --members members.csv --trade-from 2024-03-08 --cash 0.02"
    first = backtest(*options.split(), "--export", "out/first").json
    assert str(Path.cwd()) not in Path("out/first/run.toml").read_text()
    monkeypatch.chdir("out")
    assert backtest("--config", "first/run.toml").json["strategies"] == first["strategies"]


def test_an_export_from_python_names_what_it_can(backtest):
    market = pf.dataset("sample").select(["KO", "PEP"]).between("2022")
    result = pf.backtest(market, "olmar:window=3", groups={"g": pf.Group(["KO"], max=0.7)}, lag=1)
    assert backtest("--config", result.export("out") / "run.toml").wealth == result.final_wealth
    assert "not here: prices" in (pf.backtest(CLOSES).export("out") / "run.toml").read_text()


def test_an_export_does_not_replace_the_users_own_settings_file(backtest):
    Path("run.toml").write_text("lag = 1\n")
    assert "would be lost" in backtest("--prices", ROUND_TRIP, "--export", ".").error


def test_an_export_does_not_name_a_resampled_data_set_as_if_it_were_whole(tmp_path):
    market = pf.dataset("sample").between("2015", "2016").resample("monthly")
    pf.backtest(market, "ucrp").export(tmp_path / "out")
    assert "dataset" not in tomllib.loads((tmp_path / "out" / "run.toml").read_text())
