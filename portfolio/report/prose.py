"""The comparison in sentences, each computed from the results."""

import math
from collections.abc import Mapping

import pandas as pd

from portfolio.analysis.comparison import Comparison
from portfolio.analysis.hindsight import Comparator
from portfolio.analysis.holdings import is_trade_due
from portfolio.analysis.switching import Switching
from portfolio.engine.theorem import BEST_CRP
from portfolio.errors import counted, listing
from portfolio.market.market import Market
from portfolio.market.rates import Rate, RateSeries
from portfolio.report.words import basis_points, money, number, percent, size, wealth
from portfolio.settings.money import NEXT_OPEN
from portfolio.settings.trading import NEVER, Trading
from portfolio.strategies import BAH

_SAME = 1e-9


def rules(result: Comparison) -> str:
    return rules_of(result.trading, result.market)


def rules_of(trading: Trading, market: Market) -> str:
    """The trading rules in a phrase."""
    if isinstance(trading.cost_bps, Mapping):
        costs = "costs by asset"
    else:
        none = "no proportional costs" if trading.fee or trading.impact else "no costs"
        costs = f"costs of {trading.cost_bps:g} bp" if trading.cost_bps else none
    schedule = trading.rebalance
    if isinstance(schedule, int):
        schedule = "every period" if schedule == 1 else f"every {counted(schedule, 'period')}"
    parts = ["Never rebalanced" if schedule == NEVER else f"Rebalanced {schedule}", costs]
    if trading.trade_from is not None:
        parts.append("after a warm-up")
    if trading.lag:
        parts.append(f"a lag of {counted(trading.lag, 'period')}")
    if trading.fill == NEXT_OPEN:
        parts.append("filled at the next open")
    parts += _money_rules(trading, market)
    if trading.max_turnover:
        parts.append(f"at most {100 * trading.max_turnover:g}% traded at a time")
    if trading.max_weight:
        parts.append(f"at most {100 * trading.max_weight:g}% an asset")
    if trading.groups:
        parts.append("group limits")
    if market.cash_rate is not None:
        parts.append(f"cash at {rate(market.cash_rate)}")
    return ", ".join(parts)


def _money_rules(trading: Trading, market: Market) -> list[str]:
    margin = market.cash_rate if trading.margin_rate is None else trading.margin_rate
    flow = (
        f"{money(abs(trading.contribute))} paid {'in' if trading.contribute > 0 else 'out'} monthly"
    )
    phrases = [
        (trading.capital, f"a capital of {money(trading.capital or 0)}"),
        (trading.contribute, flow),
        (trading.fee, f"a fee of {trading.fee:,g} an order"),
        (trading.min_trade, f"no order under {money(trading.min_trade)}"),
        (trading.impact, f"impact of {trading.impact:g}"),
        (trading.leverage > 1, f"leverage up to {trading.leverage:g}"),
        (trading.leverage > 1, f"margin at {rate(margin)}"),
        (trading.short, "shorts" + f" at {rate(trading.borrow_rate)}" * bool(trading.borrow_rate)),
    ]
    return [phrase for applies, phrase in phrases if applies]


def rate(annual: Rate | None) -> str:
    return "varying rates" if isinstance(annual, RateSeries) else f"{100 * (annual or 0):g}% a year"


def holdings(weights: pd.Series, most: int = 6) -> str:
    held = weights[weights != 0].sort_values(key=abs, ascending=False, kind="stable")
    return listing([f"{name} {percent(share)}" for name, share in held.items()], most) or "nothing"


def next_trade(result: Comparison, strategy: str) -> str:
    when = result.market.when(result.market.periods)
    if strategy in result.ruined:
        return "It was ruined, so there is nothing to trade."
    if is_trade_due(result.tracks[strategy]):
        return f"After the trade at {when}."
    return f"No trade is due at {when}: these are the holdings as they have drifted."


def bcrp_sentence(result: Comparison) -> str:
    held, within = holdings(result.bcrp.weights), certificate(result.bcrp)
    sentence = f"The best CRP holds {held}, and is optimal to within {within}."
    return " ".join([sentence, *hindsight_waiting(result)])


def switching_sentence(best: Switching, market: Market) -> str:
    dates = [market.when(close) for close in best.closes[1:-1]]
    made = f"changes at {listing(dates, 6)}" if dates else "is the best CRP"
    grid = "any close"
    if not best.is_on_every_close:
        apart = f"{market.periods / (len(best.grid) - 1):,.1f}".removesuffix(".0")
        grid = f"any of {len(best.grid):,} evenly spread closes, about {apart} periods apart"
    allowed = "1 switch" if best.switches == 1 else f"{best.switches:,} switches"
    return (
        f"The best sequence of CRPs with at most {allowed} {made}. It may switch at {grid}, and "
        f"is optimal to within {certificate(best)}."
    )


def bound(value: float) -> str:
    return number(value, 2 if value < 10 else 1)


def other_comparators(result: Comparison) -> list[str]:
    """For the guarantees that are not against the best CRP."""
    return [
        f"The guarantee of {name} is against {guarantee.against}."
        for name, guarantee in result.guarantees.items()
        if guarantee.against != BEST_CRP
    ]


def hindsight_waiting(result: Comparison) -> list[str]:
    found = []
    if result.bcrp.waiting > _SAME:
        share = percent(result.bcrp.waiting)
        found.append(f"On average {share} of it waits for assets outside the universe.")
    if result.best_asset.waiting > _SAME:
        share = percent(result.best_asset.waiting)
        found.append(f"The best asset is outside the universe, and waits, {share} of the time.")
    return found


def certificate(best: Comparator) -> str:
    return f"1e{math.ceil(math.log10(max(best.gap, 1e-15)))} in log-wealth"


def verdict(result: Comparison) -> list[str]:
    """Who won, how far from the best possible, and whether that would survive."""
    winner = result.ranking[0]
    figures = result.figures[winner]
    if not result.winners:
        who = "Every strategy" if len(result.tracks) > 1 else winner
        return [f"{who} was ruined.", f"The best CRP ended at {wealth(result.bcrp.log_wealth)}."]
    return [
        _outcome(result, winner),
        _distance(result, figures["regret"]),
        _survival(result, winner),
        *_at_size(result, winner),
    ]


def _at_size(result: Comparison, winner: str) -> list[str]:
    limit = result.reality.capacity.get(winner, math.nan)
    return [
        f"Market impact takes its lead over equal weights at a capital of {size(limit)}."
    ] * math.isfinite(limit)


def _outcome(result: Comparison, winner: str) -> str:
    best = result.figures[winner]["log_wealth"]
    if len(result.tracks) == 1:
        opening = f"{winner} turned 1 into"
    elif len(result.winners) > 1:
        opening = f"{listing(result.winners, 3)} tied for first, turning 1 into"
    else:
        opening = f"{winner} finished first of {len(result.tracks)}, turning 1 into"
    uniform = float(result.reality.uniform.log_wealth[-1])
    against = (
        "" if abs(best - uniform) < _SAME else f", against {wealth(uniform)} for equal weights"
    )
    return f"{opening} {wealth(best)}{against}."


def _distance(result: Comparison, regret: float) -> str:
    best = "best constant rebalanced portfolio (CRP) in hindsight"
    if abs(regret) < _SAME:
        return f"That equals the {best}."
    reached = wealth(result.bcrp.log_wealth)
    if regret < 0:
        return f"That beats the {best}, which reached {reached}."
    return f"The {best} reached {reached}, which leaves a regret of {number(regret, 3)}."


def _survival(result: Comparison, winner: str) -> str:
    rate, lead = result.figures[winner]["break_even_bps"], result.reality.leads[winner]
    if type(result.tracks[winner].strategy) is BAH:
        costs = "Buy and hold hardly trades, so costs barely touch it"
    elif math.isnan(rate):
        costs = f"Even at no cost, {winner} does not beat buy and hold"
    elif math.isinf(rate):
        costs = f"At any cost, {winner} beats buy and hold"
    else:
        costs = f"Only at costs under {basis_points(rate)} does {winner} beat buy and hold"
    if lead is None or lead.mean <= 0:
        return f"{costs}."
    luck = "is more than luck usually gives" if lead.low > 0 else "could be luck"
    return f"{costs}, and its lead over equal weights {luck}."
