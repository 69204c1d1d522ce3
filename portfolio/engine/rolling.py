"""A feed of two closes, which is rewritten as each new one comes."""

from collections import deque
from functools import partial

import numpy as np

from portfolio.arrays import Floats
from portfolio.engine.features import LiveFeatures
from portfolio.engine.feed import Feed, as_decided, financing_of, read_only
from portfolio.market.bars import bar_panels
from portfolio.market.liquidity import Liquidity
from portfolio.market.listing import OUTSIDE, Listing
from portfolio.market.live import Close, LiveMarket
from portfolio.market.panels import BARS, OPEN_PRICES, VALUE_TRADED, VOLUME
from portfolio.settings.money import NEXT_OPEN
from portfolio.settings.trading import Trading


class RollingFeed:
    """Only `feed` is for the account. The arrays here are the same ones, but can be written."""

    def __init__(self, market: LiveMarket, trading: Trading) -> None:
        n, securities = len(market.assets), len(market.securities)
        self._market, self._trading = market, trading
        self._relatives, self._status = np.ones((1, n)), np.full((2, n), OUTSIDE, np.int8)
        self._opens = np.ones((int(trading.fill == NEXT_OPEN), securities))
        self._illiquidity = np.ones((2, securities * bool(trading.impact)))
        self._financing, self.features = np.ones((1, 3)), LiveFeatures()
        self._liquidity, self._past = Liquidity(securities), deque[Floats](maxlen=trading.lag + 1)
        self.feed = Feed(
            read_only(self._relatives),
            read_only(self._status),
            events=np.zeros(2, np.int8),
            deadlines=np.zeros(n, np.int64),
            opens=read_only(self._opens),
            illiquidity=read_only(self._illiquidity),
            financing=read_only(self._financing),
        )

    def take(
        self, close: Close, listing: Listing, bars: dict[str, Floats], features: dict[str, Floats]
    ) -> None:
        """Write a close that ends a period into the feed. `bars` includes the closing prices.

        If it is refused, nothing has changed.
        """
        market, trading = self._market, self._trading
        if trading.is_leveraged:
            growth_at = partial(market.growth_at, moment=close.moment)
            self._financing[:] = financing_of(trading, market.cash_rate, growth_at)
        self._relatives[:], self._status[:] = listing.relatives, listing.status
        rows = {name: row[None] for name, row in bars.items()}
        panels = bar_panels(rows, close.moves) if len(bars) > 1 else {}
        if features or len(bars) > 1 or self.features.names:
            shown = {
                name: panels[name].values if name in panels else np.empty((1, 0))
                for name in BARS
                if name in bars
            }
            shown |= {name: row[None] for name, row in features.items()}
            self.features.add(market.closes, shown, listing.relatives)
        self._opens[:] = panels[OPEN_PRICES].values if OPEN_PRICES in panels else close.moves
        if trading.impact:
            unknown = np.where(bars[VOLUME] == 0, 0.0, np.nan)[None]
            traded = panels[VALUE_TRADED].values if VALUE_TRADED in panels else unknown
            self._past.append(self._liquidity.illiquidity(close.moves, traded)[0])
            self._illiquidity[:] = self._illiquidity[1], as_decided(self._past[0], self._past[-1])
        if not market.closes:
            self._status[0], self._illiquidity[0] = self._status[1], self._illiquidity[1]
