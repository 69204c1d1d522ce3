"""The market: named panels of closes by securities, and the ways to cut them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Literal, Self

import numpy as np
import pandas as pd

from portfolio.arrays import Codes, Flags, Floats, Ints
from portfolio.errors import InputError, counted, listing
from portfolio.market import calendar, rates
from portfolio.market.listing import OUTSIDE, Listing, listing_of
from portfolio.market.names import cash_name, find_assets
from portfolio.market.panels import ILLIQUIDITY, MEMBERS, MOVES, STATES, VALUE_TRADED, Panel
from portfolio.market.periods import is_shared_day, is_trading_date, sold_on_leaving
from portfolio.market.states import (
    LONG_GAP,
    grace_by_security,
    runs,
)
from portfolio.settings.data import Bound, LongGaps, Universe
from portfolio.settings.trading import DEFAULT_CLIP, RunSettings, Span
from portfolio.text import printable


@dataclass(frozen=True, eq=False, repr=False)
class Market:
    """Price history, from `pf.load`, `pf.download` or `pf.dataset`. Methods return new markets.

    Attributes:
        securities: The assets' names, without cash.
        dates: Each close's date, or None if the data is undated.
        source: Where it came from.
        notes: How the source was read.
        warnings: What was doubtful in reading it.
        currency: That of the prices, if the source says.
        indices: The securities that the source calls indices.

    Internal:
        `bars`, `cash_periods_per_year`, `cash_rate`, `delisting_return`, `grace_days`, `growth_at`,
        `illiquidity`, `interest`, `is_always_whole`, `listing`, `long_gaps`,
        `members`, `numbers`, `on_trading_dates`, `origin`, `panels`, `ratios`, `read_with`,
        `refuse_long_gaps`, `resampled`, `rows`, `span`, `states`, `traded`, `when`,
        `was_cut_to_common`, `with_each`, `with_values`

    >>> import pandas as pd
    >>> import portfolio as pf
    >>> dates = pd.bdate_range("2024-03-04", periods=3)
    >>> market = pf.load(pd.DataFrame({"A": [100, 110, 99], "B": [50, 50, 60]}, dates))
    >>> market.assets, market.periods, market.frequency
    (('A', 'B'), 2, 'daily')
    >>> market.relatives.tolist()
    [[1.1, 1.0], [0.9, 1.2]]
    >>> len(market.index), market.moves.shape, market.universe.shape
    (3, (3, 2), (3, 2))
    >>> round(pf.dataset("sample").periods_per_year)
    252
    """

    panels: Mapping[str, Panel]
    """Always the moves and the states. Whatever cuts, hashes or shocks a market does so to all."""
    securities: tuple[str, ...]
    dates: pd.DatetimeIndex | None
    source: str
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    long_gaps: LongGaps | None = None
    delisting_return: float = 0.0
    cash_rate: rates.Rate | None = None
    cash_periods_per_year: float | None = None
    """If set, every period earns the same interest, whatever the dates."""
    numbers: Ints | None = None
    """Each close's number in an undated source, once some have been dropped."""
    resampled: Span | None = None
    was_cut_to_common: bool = False
    """Whether `common_dates` has dropped closes."""
    traded: tuple[pd.DataFrame, ...] = ()
    """Tables of the prices at which shares changed hands, the best source first. For orders."""
    currency: str | None = None
    indices: tuple[str, ...] = ()
    """The securities that the source calls indices, most of which leave out dividends."""
    read_with: tuple[tuple[str, object], ...] = ()
    """The files and keywords that `load` or `download` needs to read the same prices again."""
    origin: Literal["unknown", "split-adjusted", "invented"] = "unknown"
    """What is certain about the prices, so that the audit does not doubt it."""

    def __post_init__(self) -> None:
        for panel in self.panels.values():
            panel.values.flags.writeable = False
        if len(self.moves) < 2:
            found = counted(len(self.moves), "usable close")
            raise InputError(f"A backtest needs two closes or more, and {self.source} has {found}.")

    def __repr__(self) -> str:
        return f"<Market {printable(self.source)}: {self.describe()}>"

    def describe(self) -> str:
        """Describe it, for a title or a log.

        Returns:
            Its size and dates, in one line.

        >>> import portfolio as pf
        >>> pf.synthetic.iid(100).describe()
        '3 assets, 100 periods, undated'
        """
        size = f"{counted(len(self.assets), 'asset')}, {counted(self.periods, 'period')}"
        return f"{size}, {self.span()}"

    def span(self) -> str:
        return "undated" if self.dates is None else f"{self.when(0)} to {self.when(self.periods)}"

    def when(self, close: int) -> str:
        """A close's date, for messages."""
        if self.dates is None:
            return f"close {self.index[close]}"
        return calendar.spell(self.dates[close])

    @cached_property
    def assets(self) -> tuple[str, ...]:
        """What a strategy can weigh, which is the securities, and then any cash."""
        return self.securities + (() if self.cash_rate is None else (cash_name(self.securities),))

    @property
    def moves(self) -> Floats:
        """Each close over that security's previous one; NaN where it has none."""
        return self.panels[MOVES].values

    @property
    def states(self) -> Codes:
        return self.panels[STATES].values

    @property
    def members(self) -> Flags | None:
        """None if everything is always a member."""
        return self.panels[MEMBERS].values if MEMBERS in self.panels else None

    def bars(self, name: str, option: str) -> Floats:
        """The values of a panel that only some sources have, and that `option` needs."""
        if name not in self.panels:
            what = "volume" if name == VALUE_TRADED else name
            raise InputError(
                f"{option} needs each asset's {what}, and {self.source} has none. Use Yahoo "
                f"tickers, or files with a column headed {what.title()} beside the close."
            )
        return self.panels[name].values

    @property
    def periods(self) -> int:
        """How many periods it has, which is one less than its closes."""
        return len(self.moves) - 1

    @property
    def index(self) -> pd.Index:
        """Each close's date, or else its number."""
        if self.dates is None:
            if self.numbers is None:
                return pd.RangeIndex(len(self.moves), name="close")
            return pd.Index(self.numbers, name="close")
        return self.dates.rename("date")

    @cached_property
    def periods_per_year(self) -> float:
        """How many periods a year has, judged from the dates. Without them it is 252."""
        if self.dates is None:
            return calendar.UNDATED_PERIODS_PER_YEAR
        return calendar.periods_per_year(self.dates)

    @property
    def frequency(self) -> str:
        """The spacing of its closes in a word, such as daily, or else undated."""
        return "undated" if self.dates is None else calendar.frequency(self.dates)

    @cached_property
    def interest(self) -> Floats:
        """The factor by which each period grows money that is not invested."""
        return self.growth_at(self.cash_rate)

    def growth_at(self, rate: rates.Rate | None) -> Floats:
        return rates.growth_at(rate, self.dates, self.periods, self.cash_periods_per_year)

    @cached_property
    def illiquidity(self) -> Floats:
        """What market impact is in proportion to, for each security at each close."""
        from portfolio.market.liquidity import Liquidity

        if ILLIQUIDITY in self.panels:
            return self.panels[ILLIQUIDITY].values
        traded = self.bars(VALUE_TRADED, "--impact")
        return Liquidity(len(self.securities)).illiquidity(self.moves, traded)

    @cached_property
    def listing(self) -> Listing:
        cash = None if self.cash_rate is None else self.interest
        found = listing_of(self.moves, self.states, self.members, self.delisting_return, cash)
        found.status.flags.writeable = found.relatives.flags.writeable = False
        return found

    @property
    def relatives(self) -> Floats:
        """The true relatives, a row a period. An absent asset has the universe's mean."""
        return self.listing.relatives

    @cached_property
    def universe(self) -> Flags:
        """For each close, which assets are members that are open or closed."""
        return np.asarray(self.listing.status != OUTSIDE)

    @cached_property
    def is_always_whole(self) -> bool:
        """Whether every asset is in the universe at every close."""
        return bool(self.listing.status.max() < OUTSIDE)

    @cached_property
    def grace_days(self) -> Floats:
        """For each security of dated data: a week, or its usual spacing if that is longer."""
        return grace_by_security(~np.isnan(self.moves), calendar.days_from_first(self.index))

    def ratios(self, clip: float = DEFAULT_CLIP) -> Floats:
        """What strategies learn from: the relatives, raised to at least `1 / clip`."""
        return np.maximum(self.relatives, 1 / clip)

    def digest(self) -> str:
        """A SHA-256 of the names, dates and panels, and of the rules that turn them to returns.

        Returns:
            The hash, in hexadecimal.

        >>> import portfolio as pf
        >>> pf.synthetic.iid(9, seed=1).digest() == pf.synthetic.iid(9, seed=2).digest()
        False
        """
        labels = self.index.to_numpy(np.int64 if self.dates is None else "datetime64[us]")
        rules = self.delisting_return, self.cash_rate, self.cash_periods_per_year
        hashed = sha256(repr((self.assets, rules)).encode() + labels.tobytes())
        for name, panel in sorted(self.panels.items()):
            hashed.update(name.encode())
            hashed.update(panel.content())
        return hashed.hexdigest()

    def select(self, names: Iterable[str]) -> Self:
        """Only these securities, in this order.

        Args:
            names: The securities to keep.

        Returns:
            A new market.

        Raises:
            InputError: If it has no such security.

        >>> import portfolio as pf
        >>> pf.dataset("sample").select(["PEP", "KO"]).assets
        ('PEP', 'KO')
        """
        columns = list(dict.fromkeys(find_assets(names, self.securities)))
        securities = tuple(self.securities[column] for column in columns)
        chosen = self.with_each(lambda panel: panel.of_columns(columns), securities=securities)
        return chosen.on_trading_dates()

    def between(self, start: Bound = None, end: Bound = None) -> Self:
        """Only the closes from `start` to `end`, both inclusive.

        Args:
            start: A year, a month or a date; or, in undated data, a close's number.
            end: The same. A year or a month is included whole.

        Returns:
            A new market.

        Raises:
            InputError: If fewer than two closes are left.

        >>> import portfolio as pf
        >>> pf.dataset("sample").between("2020-03", 2021).describe()
        '20 assets, 464 periods, 2020-03-02 to 2021-12-31'
        """
        if start is None and end is None:
            return self
        rows = self.index.slice_indexer(*calendar.labels(start, end, self.dates is not None))
        if len(kept := self.index[rows]) < 2:
            raise InputError(
                f"{self.source} has {counted(len(kept), 'close')} from {start or 'its start'} to "
                f"{end or 'its end'}, and a backtest needs two. It runs from {self.when(0)} to "
                f"{self.when(self.periods)}: widen --start and --end."
            )
        return self.rows(rows)

    def rows(self, rows: slice) -> Self:
        """Only these closes, by position."""
        return self.with_each(lambda panel: panel.of_rows(rows), **self._labels(rows))

    def resample(self, span: Span) -> Self:
        """Only the last close of every day, week, month, quarter or year.

        Args:
            span: daily, weekly, monthly, quarterly or yearly.

        Returns:
            A new market.

        Raises:
            InputError: If it has no dates, or a long gap that `long_gaps` does not explain.

        >>> import portfolio as pf
        >>> pf.dataset("sample").between(2021).resample("monthly").frequency
        'monthly'
        """
        self.refuse_long_gaps()
        span = RunSettings(resample=span).resample or span
        is_shared = is_shared_day(self.dates, self.states, self.listing.status)
        kept = calendar.closes_span(self.dates, span, is_shared)
        return replace(self, panels=sold_on_leaving(self.panels, kept), resampled=span)._keep(kept)

    def common_dates(self) -> Self:
        """Only the dates on which every member has a close.

        Returns:
            A new market.

        Raises:
            InputError: If there are fewer than two.

        >>> import pandas as pd
        >>> import portfolio as pf
        >>> closes = pd.DataFrame({"A": [100, 105, 110], "B": [50, None, 40]})
        >>> pf.load(closes).common_dates().relatives.round(3).tolist()
        [[1.1, 0.8]]
        """
        missing = np.isnan(self.moves)
        shared = np.asarray(~(missing if self.members is None else missing & self.members).any(1))
        if shared.sum() < 2:
            raise InputError(
                f"The assets of {self.source} share {counted(int(shared.sum()), 'date')}, and a "
                "backtest needs two. Leave out --calendar common, or choose other assets."
            )
        if shared.all():
            return self
        panels = sold_on_leaving(self.panels, shared)
        return replace(self, panels=panels, was_cut_to_common=True)._keep(shared)

    def on_trading_dates(self) -> Self:
        """Without the dates on which no member has a close, which are not periods."""
        if not (is_period := is_trading_date(self.moves, self.members)).any():
            which = listing(self.securities) if self.members is None else "any member"
            raise InputError(f"{self.source} has no close for {which} ({self.span()}).")
        return self._keep(is_period)

    def refuse_long_gaps(self) -> None:
        """Raise if there is a gap of over 90 days, unless `long_gaps` says what it means."""
        if self.long_gaps or self.states.max() < LONG_GAP:
            return
        (i, first, length), *others = runs(self.states == LONG_GAP)
        more = f" There {'is' if len(others) == 1 else 'are'} {len(others):,} more." * bool(others)
        raise InputError(
            f"{self.source}: {self.securities[i]} has no close from {self.when(first)} to "
            f"{self.when(first + length - 1)}, in a gap of over 90 days.{more} Add --long-gaps "
            "halt if it could not be sold meanwhile, or --long-gaps exit if it was out of an index."
        )

    def with_delisting_return(self, delisting_return: float) -> Self:
        """Book this return, such as -0.3, in the period in which an asset's closes end.

        Args:
            delisting_return: The return, where -1 loses everything.

        Returns:
            A new market.

        Raises:
            InputError: If it is below -1.

        >>> import portfolio as pf
        >>> market = pf.dataset("sample").with_delisting_return(-0.3)
        """
        checked = Universe(delisting_return=delisting_return).delisting_return
        return replace(self, delisting_return=checked or 0.0)

    def with_cash(self, rate: object, periods_per_year: float | None = None) -> Self:
        """Add an asset that earns the annual `rate` for the time that passes, and trades free.

        Args:
            rate: A number such as 0.02, or a file or Series of rates by date.
            periods_per_year: If given, every period earns the same, whatever the dates.

        Returns:
            A new market.

        Raises:
            InputError: If the rate cannot be read.

        >>> import portfolio as pf
        >>> pf.synthetic.cover(2).with_cash(0.02).assets
        ('S1', 'S2', 'CASH')
        """
        checked = RunSettings(cash=rate, periods_per_year=periods_per_year)
        earned = rates.rate_of(checked.cash, "--cash")
        return replace(self, cash_rate=earned, cash_periods_per_year=checked.periods_per_year)

    def with_values(self, **values: np.ndarray) -> Self:
        """With other values in these panels."""
        changed = {name: self.panels[name]._replace(values=new) for name, new in values.items()}
        return replace(self, panels={**self.panels, **changed})

    def with_each(self, change: Callable[[Panel], Panel], **fields: object) -> Self:
        """With `change` made to every panel."""
        panels = {name: change(panel) for name, panel in self.panels.items()}
        return replace(self, panels=panels, **fields)  # type: ignore[arg-type]

    def _keep(self, kept: Flags) -> Self:
        """Drop closes, merging them into the next close that stays."""
        if kept.all():
            return self
        rows = np.flatnonzero(kept)
        return self.with_each(lambda panel: panel.merged(rows, self.moves), **self._labels(rows))

    def _labels(self, rows: slice | Ints) -> dict[str, object]:
        if self.dates is None:
            return {"numbers": self.index.to_numpy()[rows]}
        return {"dates": self.dates[rows]}
