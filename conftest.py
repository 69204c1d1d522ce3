"""Set-up shared by the tests and the docstring examples."""

import gc
import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.depth import IS_THOROUGH

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60 if IS_THOROUGH else 15,
    suppress_health_check=list(HealthCheck),
)
# For `pytest --hypothesis-profile fresh`, which draws other examples each time.
settings.register_profile(
    "fresh", settings.get_profile("seeded"), derandomize=False, print_blob=True
)
settings.load_profile("seeded")
# A job started in the background ignores Ctrl-C, and so would the processes that tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)
gc.set_threshold(400_000)  # As the command does. Compiling leaves much for each collection to read.
CLASSIC_SETS = os.environ.get("PORTFOLIO_DATA")


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    """No test reaches another host or the user's own files."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name == "PORTFOLIO_DATA":
            monkeypatch.delenv(name)
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:9")
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:9")
    monkeypatch.setenv("PORTFOLIO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("portfolio.progress.PATIENCE_SECONDS", float("inf"))  # Whatever the speed.
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def classic_sets(_isolated, monkeypatch, request):
    if not CLASSIC_SETS:
        pytest.skip("needs PORTFOLIO_DATA to name a folder with the six classic data sets")
    folder = Path(request.config.invocation_params.dir, CLASSIC_SETS)
    monkeypatch.setenv("PORTFOLIO_DATA", str(folder))


@pytest.fixture
def yahoo(monkeypatch, tmp_path):
    """The real yfinance code, led by the environment alone to a fake Yahoo."""
    from portfolio.market.yahoo import client
    from tests.market.fake_yahoo import FakeYahoo

    with FakeYahoo() as server:
        server.authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
        monkeypatch.setattr(client, "BACKOFF_SECONDS", (0, 0, 0))
        client._session.cache_clear()
        server.add("AAPL", [100, 200, 100], traded=[110, 210, 100])
        server.add("MSFT", [50, 50, 50])
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def _yahoo_for_examples(request):
    if (
        isinstance(request.node, pytest.DoctestItem)
        and "pf.download(" in request.node.dtest.docstring
    ):
        request.getfixturevalue("yahoo")


def pytest_collection_modifyitems(items):
    """An example that imports the package must work as pasted, without its module's names."""
    for item in items:
        if isinstance(item, pytest.DoctestItem) and "import portfolio" in item.dtest.docstring:
            item.dtest.globs = {"__name__": "example"}


def pytest_sessionfinish(session):
    """In a thorough run, a skipped test is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if IS_THOROUGH and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
