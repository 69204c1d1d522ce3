"""What a careful reader would want to know about the data before trusting a result."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from portfolio.arrays import Codes, Flags, Floats
from portfolio.errors import counted, listing
from portfolio.market import census
from portfolio.market.listing import OUTSIDE
from portfolio.market.market import Market
from portfolio.market.states import CLOSED, DELISTED, LONG_GAP, OPEN, runs
from portfolio.settings.trading import DEFAULT_CLIP
from portfolio.settings.wording import worded

_LONG_FLAT_RUN = 20
_BIG_MOVE = np.log(1.4)
_TIMES_USUAL_MOVE = 8
_SHORT_LIST, _EXAMPLES = 30, 3
# For each kind: what is counted, and the rest of its headline.
_HEADLINES = {
    "empty": ("asset", "with no close in this span, so never held"),
    "late": ("asset", "listed after the start"),
    "left": ("asset", "sold on leaving the universe"),
    "delisted": ("asset", "delisted and sold"),
    "bankrupt": ("asset", "lost in full"),
    "long": ("gap", "of over 90 days, which --long-gaps must call a halt or an exit"),
    "gap": ("gap", "in which the position is frozen"),
    "stopped": ("asset", "closed at the end, and not taken for delisted"),
    "clipped": ("cell", "clipped for learning, and booked in full"),
    "unit": ("move", "of about a hundredfold, as when pence and pounds are mixed"),
    "split": ("move", "that may be from an unadjusted split"),
    "spike": ("move", "reversed at once, as a wrong price would be"),
    "jump": ("move", "far beyond the usual"),
    "flat": ("long run", "of unchanged closes"),
}
_COMINGS_AND_GOINGS = ("empty", "late", "left", "delisted")


class Finding(NamedTuple):
    kind: str
    asset: str
    close: int
    """The close at which it happens or begins."""
    detail: str = ""
    size: float = 0.0
    """What ranks it within its kind: the size of a move's logarithm, or a length in closes."""


@dataclass(frozen=True, eq=False)
class Audit:
    """Listings, gaps, clipped cells and suspect moves within the universe. It changes no price."""

    market: Market
    clip: float = DEFAULT_CLIP

    @cached_property
    def findings(self) -> list[Finding]:
        found = [*self._listings, *self._gaps(), *self._clipped()]
        if self.market.origin == "invented":
            return found
        return [*found, *self._suspects(), *self._flat_runs()]

    @cached_property
    def is_summarised(self) -> bool:
        """Whether the universe changes too much for its comings and goings to be named."""
        is_long = len(self.market.securities) > _SHORT_LIST and len(self._listings) > _EXAMPLES
        return is_long or self.market.members is not None

    @cached_property
    def summary(self) -> list[str]:
        """The universe in a line or two; or, for a short list, when all of it has closes."""
        if self.is_summarised:
            return census.summary(self.market)
        is_late = any(finding.kind == "late" for finding in self._listings)
        return census.common_start(self.market) if is_late else []

    def by_kind(self) -> Iterator[tuple[str, list[Finding]]]:
        """Each kind of finding that `summary` does not cover, under a headline that counts it.

        The largest come first, so that a shortened list keeps them.
        """
        for kind, (noun, headline) in _HEADLINES.items():
            found = [finding for finding in self.findings if finding.kind == kind]
            if found and not (self.is_summarised and kind in _COMINGS_AND_GOINGS):
                yield f"{counted(len(found), noun)} {headline}", sorted(found, key=_largest_first)

    def describe(self, finding: Finding) -> str:
        if finding.kind == "empty":
            return finding.asset
        detail = f" ({finding.detail})" if finding.detail else ""
        return f"{finding.asset} {self.market.when(finding.close)}{detail}"

    @property
    def warnings(self) -> list[str]:
        """A line for each kind of finding, with its largest few cases."""
        lines = [*self.market.warnings, *(self.summary if self.is_summarised else ())]
        for headline, found in self.by_kind():
            examples = [*map(self.describe, found[:_EXAMPLES]), *[""] * len(found[_EXAMPLES:])]
            more = self.summary if found[0].kind == "late" else []
            lines.append(" ".join([f"{headline}: {listing(examples, _EXAMPLES)}.", *more]))
        return list(map(worded, lines))

    @property
    def clipped_cells(self) -> int:
        return sum(finding.kind == "clipped" for finding in self.findings)

    def assets(self) -> list[dict[str, Any]]:
        """For each security: its first and last closes in the universe, and what it lacks."""
        market, inside, closed = self.market, self._status == OPEN, self._status == CLOSED
        ends = inside.argmax(axis=0), market.periods - inside[::-1].argmax(axis=0)
        when, ever = {at: market.when(at) for at in np.unique(ends).tolist()}, inside.any(axis=0)
        first, last = ([when[at] if ever[i] else None for i, at in enumerate(e)] for e in ends)
        columns = {
            "name": market.securities,
            "first": first,
            "last": last,
            "gaps": (closed[0] + (closed[1:] & ~closed[:-1]).sum(axis=0)).tolist(),
            "missing": closed.sum(axis=0).tolist(),
            "clipped": (self._moves < 1 / self.clip).sum(axis=0).tolist(),
        }
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def to_dict(self) -> dict[str, Any]:
        """What `portfolio inspect --json` prints."""
        market = self.market
        return {
            "source": market.source,
            "periods": market.periods,
            "start": None if market.dates is None else market.when(0),
            "end": None if market.dates is None else market.when(market.periods),
            "frequency": market.frequency,
            "periods_per_year": market.periods_per_year,
            "assets": list(market.assets),
            "notes": list(market.notes),
            "warnings": self.warnings,
            "clipped_cells": self.clipped_cells,
            "listings": self.assets(),
            "findings": self._records(),
        }

    def _records(self) -> list[dict[str, Any]]:
        when = {close: self.market.when(close) for close in {f.close for f in self.findings}}
        return [
            {"kind": kind, "asset": asset, "date": when[close], "detail": detail}
            for kind, asset, close, detail, _ in self.findings
        ]

    @property
    def _status(self) -> Codes:
        return self.market.listing.status[:, : len(self.market.securities)]

    @cached_property
    def _moves(self) -> Floats:
        """A row a period: the relatives that can be booked, and NaN for the others."""
        market = self.market
        if market.is_always_whole:
            return market.moves[1:]
        moves = market.relatives[:, : len(market.securities)]
        is_real = ~np.isnan(market.moves[1:]) | (moves != 1)
        return np.where(is_real & (self._status[:-1] != OUTSIDE), moves, np.nan)

    @cached_property
    def _listings(self) -> list[Finding]:
        market, inside = self.market, self._status != OUTSIDE
        if market.is_always_whole:
            return []
        names = market.securities
        found = [Finding("empty", names[i], 0) for i in np.flatnonzero(~inside.any(axis=0))]
        for i, first, length in runs(inside):
            if first > 0:
                found.append(Finding("late", names[i], first))
            if (after := first + length) <= market.periods and market.moves[after, i] != 0:
                kind = "delisted" if market.states[after, i] == DELISTED else "left"
                found.append(Finding(kind, names[i], after - 1, "last close"))
        return found

    def _gaps(self) -> Iterator[Finding]:
        market, closed = self.market, self._status == CLOSED
        is_stray: Flags = census.stray_rows(market) if self.is_summarised else np.zeros(0, bool)
        for i, first, length in runs(closed):
            kind = "stopped" if first + length > market.periods else "gap"
            if market.states[first, i] == LONG_GAP and not market.long_gaps:
                kind = "long"
            if not (len(is_stray) and is_stray[first : first + length].all()):
                yield Finding(kind, market.securities[i], first, *_length(length))

    def _flat_runs(self) -> Iterator[Finding]:
        for i, first, length in runs(self._moves == 1, _LONG_FLAT_RUN):
            yield Finding("flat", self.market.securities[i], first + 1, *_length(length))

    def _clipped(self) -> Iterator[Finding]:
        names, moves = self.market.securities, self._moves
        for t, i in np.argwhere((moves < 1 / self.clip) | (moves == 0)).tolist():
            if self.market.moves[t + 1, i] == 0:
                yield Finding("bankrupt", names[i], t + 1)
            if moves[t, i] < 1 / self.clip:
                yield Finding("clipped", names[i], t + 1, *_move(moves[t, i]))

    def _suspects(self) -> Iterator[Finding]:
        names, moves = self.market.securities, self._moves
        may_split = self.market.origin != "split-adjusted"
        big = (moves > np.exp(_BIG_MOVE)) | (moves < np.exp(-_BIG_MOVE))
        for i in np.flatnonzero(big.any(axis=0)):
            closes = 1 + np.flatnonzero((moves[:, i] > 0) & (self.market.moves[1:, i] > 0))
            logs = np.log(self.market.moves[closes, i])
            # In a short or a wild series, a big move is no surprise unless it stands out.
            usual = np.median(np.abs(logs)) if len(logs) > 4 else 0.0
            reversal = -1
            for at in np.flatnonzero(np.abs(logs) > max(_BIG_MOVE, _TIMES_USUAL_MOVE * usual)):
                following = logs[at + 1] if at + 1 < len(logs) else 0.0
                kind = _suspect_kind(logs[at], following, may_split)
                if kind and at != reversal:
                    yield Finding(kind, names[i], int(closes[at]), *_move(np.exp(logs[at])))
                    reversal = int(at) + 1 if kind == "spike" else -1


def _suspect_kind(log_move: float, next_log_move: float, may_split: bool) -> str | None:
    factor = np.exp(abs(log_move))
    if 85 < factor < 118:
        return "unit"
    if abs(log_move + next_log_move) < min(0.2 * abs(log_move), 0.15):
        return "spike"
    is_three_for_two = log_move < 0 and abs(factor / 1.5 - 1) < 0.025
    is_whole_ratio = 1.5 < factor < 60 and abs(factor / round(factor) - 1) < 0.07
    if may_split and (is_three_for_two or is_whole_ratio):
        return "split"
    return "jump" if factor > 2 else None


def _largest_first(finding: Finding) -> float:
    return -finding.size


def _length(closes: int) -> tuple[str, float]:
    return counted(closes, "close"), closes


def _move(move: float) -> tuple[str, float]:
    size = abs(math.log(move)) if move else math.inf
    return f"x{move:.3g}" if move >= 2 else f"{move - 1:+.1%}", size
