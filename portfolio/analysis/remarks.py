"""What a reader should be told about a finished run, beyond its figures."""

from collections.abc import Iterator, Mapping

import numpy as np

from portfolio.engine.account import NO_TRADE
from portfolio.engine.backtest import Track
from portfolio.errors import counted, listing

_NOTICEABLE = 0.0005


def on_waiting(tracks: Mapping[str, Track]) -> Iterator[str]:
    shares = {name: track.waiting for name, track in tracks.items()}
    waited = [
        f"{name} {share.mean():.1%} (at most {share.max():.1%})"
        for name, share in sorted(shares.items(), key=lambda item: -item[1].mean())
        if share.mean() >= _NOTICEABLE
    ]
    if waited:
        yield f"Money that waited uninvested, on average: {listing(waited, 5)}."


def on_premises(failed: Mapping[str, str]) -> Iterator[str]:
    for why in dict.fromkeys(failed.values()):
        names = [name for name, reason in failed.items() if reason == why]
        yield f"No regret guarantee applies to {listing(names)}: {why}."


def on_unfilled_windows(tracks: Mapping[str, Track], counts_last: bool = False) -> Iterator[str]:
    """A backtest does not trade the last close's decision, and `next` does."""
    for name, track in tracks.items():
        needed, periods = track.strategy.periods_to_learn(), track.backtest.market.periods
        if needed >= periods + counts_last and _never_moved(track, periods + counts_last):
            least = counted(needed if counts_last else needed + 1, "period")
            yield (
                f"{name} never left its starting weights, because its window never filled: it "
                f"needs {least}, and the data has {periods:,}."
            )


def _never_moved(track: Track, closes: int) -> bool:
    """Whether each of these decisions is no trade, or the first over that day's universe."""
    asked, universe = track.decisions[:closes], track.backtest.market.universe[:closes]
    now, first = (rows * universe for rows in (asked, asked[0]))
    differences = now * first.sum(axis=1, keepdims=True) - first * now.sum(axis=1, keepdims=True)
    is_order = track.account.verdicts[: len(asked)] != NO_TRADE
    return bool(np.abs(differences[is_order]).max() < 1e-9)
