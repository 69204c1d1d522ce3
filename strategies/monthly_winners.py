"""Dates, names, a trailing window and pandas."""

import pandas as pd

import portfolio as pf


class MonthlyWinners(pf.Strategy):
    """At the first close of each month, hold the assets that have risen most, equally."""

    lookback: int = pf.parameter(126, "periods to look back over", at_least=1)
    count: int = pf.parameter(3, "how many assets to hold", at_least=1)

    def start(self, n):
        self.month = None

    def update(self, day):
        if day.date.month == self.month:
            return day.held  # No trade.
        self.month = day.date.month
        growth = pd.Series(day.window(self.lookback).prod(axis=0), self.assets)
        winners = growth[day.universe].nlargest(self.count).index
        return {name: 1 / len(winners) for name in winners}
