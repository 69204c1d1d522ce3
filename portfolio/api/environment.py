"""The account as a Gymnasium environment."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from portfolio.api.preparing import prepare
from portfolio.arrays import Floats
from portfolio.engine.account import floor_of
from portfolio.engine.backtest import Backtest, Replay, prepared
from portfolio.engine.books import open_books
from portfolio.engine.features import MarketFeatures
from portfolio.engine.feed import from_close
from portfolio.engine.target import OrderTerms
from portfolio.errors import InputError
from portfolio.market.market import Market
from portfolio.settings.declaring import Settings, setting, with_keywords
from portfolio.settings.trading import BacktestSettings, RunSettings

try:
    import gymnasium
    from gymnasium import spaces
except ImportError as error:
    raise ImportError("pf.Environment needs: pip install 'online-portfolio[gym]'") from error

Observation = dict[str, np.ndarray]
RUIN = -30.0
"""The reward for losing everything, whose logarithm is infinite."""
_LARGEST = float(np.finfo(np.float32).max) / 2


class Episodes(Settings):
    window: int = setting(1, "How many periods an observation holds.", "", at_least=1, at_most=1e5)
    length: int | None = setting(
        None, "Periods in an episode, from a random close. Default: all of them.", "", at_least=1
    )


class Environment(gymnasium.Env[Observation, np.ndarray]):
    """Each step trades at a close, and its reward is the next period's log growth after costs.

    An action has a number from 0 to 1 for each asset. They are scaled to sum to 1, and all zeros
    make no trade. On margin they are the weights as shares of the leverage, from -1 with shorts.

    Attributes:
        market: The market that it plays.
        log_wealth: That of the episode so far.
        action_space: A box, with a number for each asset.
        observation_space: A dict of arrays.

    >>> import portfolio as pf
    >>> environment = pf.Environment(pf.synthetic.cover(2))
    >>> observation, info = environment.reset(seed=0)
    >>> observation, reward, is_ruined, is_over, info = environment.step([0.5, 0.5])
    >>> observation["ratios"].tolist(), round(reward, 3)
    ([[1.0, 2.0]], 0.405)
    """

    @with_keywords
    def __init__(
        self,
        market: Market | pd.DataFrame,
        observe: Sequence[str] = (),
        *,
        episodes: Episodes,
        settings: RunSettings,
    ) -> None:
        """An observation has the window of `ratios`, and what is `held` and in the `universe`.

        Args:
            market: A market, or a DataFrame of closes.
            observe: Bars or features whose windows it has too. What is not known is 0.

        Raises:
            InputError: If the market, a feature or a setting cannot be used.
        """
        experiment = prepare(market, settings.only(BacktestSettings))
        self.market, self._episodes = experiment.whole, episodes
        self._rules = replace(experiment.trading, trade_from=None)
        self._earliest = self.market.periods - experiment.market.periods
        if (episodes.length or 0) > experiment.market.periods:
            raise InputError(f"length is over the {experiment.market.periods:,} periods to trade.")
        features, n, closes = (
            MarketFeatures(self.market),
            len(self.market.assets),
            len(self.market.index),
        )
        ratios = np.maximum(self.market.relatives, floor_of(self._rules))
        tables = {"ratios": np.r_[np.ones((episodes.window, n)), ratios]}
        for name in [observe] if isinstance(observe, str) else observe:
            tables[name] = np.r_[np.zeros((episodes.window - 1, n)), features.rows(name, 0, closes)]
        self._tables = {name: _bounded(table) for name, table in tables.items()}

        shapes = dict.fromkeys(tables, (episodes.window, n)) | {"held": (n,)}
        boxes = {name: spaces.Box(-_LARGEST, _LARGEST, shape) for name, shape in shapes.items()}
        self.observation_space = spaces.Dict({**boxes, "universe": spaces.MultiBinary(n)})  # type: ignore[assignment]
        self.action_space = spaces.Box(-float(settings.short), 1.0, (n,))
        self._first = self._step = self._periods = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start an episode, in cash.

        Args:
            seed: Seeds the choice of the first close, if episodes have a `length`.
            options: Not used.

        Returns:
            The first observation, and a dict with the `close` and `log_wealth`.

        Raises:
            gymnasium.error.Error: If the seed is negative or not a whole number.
        """
        super().reset(seed=seed)
        available = self.market.periods - self._earliest
        self._periods, self._step, self.log_wealth = self._episodes.length or available, 0, 0.0
        self._first = self._earliest + int(self.np_random.integers(available - self._periods + 1))
        part = from_close(self.market, self._first, self._rules).rows(slice(self._periods + 1))
        agent = Replay(np.empty((0, 0)), OrderTerms())
        setup, feed, _ = prepared(Backtest(agent, part, self._rules))
        self._books = open_books(setup, feed, self._rules, agent.order_terms())
        self._held = np.zeros(len(part.assets))
        return self._observation(), self._info()

    def step(self, action: np.ndarray) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Trade at this close, and go on to the next.

        Args:
            action: The weights to hold.

        Returns:
            The observation, the reward, whether all was lost, whether the episode is over, and a
            dict with the `close` and `log_wealth`.

        Raises:
            InputError: Unless the action has a finite number for each asset.
            gymnasium.error.ResetNeeded: If no episode is under way.
        """
        if self._step >= self._periods:
            raise gymnasium.error.ResetNeeded("No episode is under way. Call reset().")
        weights, row = self._weights(action), self._step
        if not self._books.submit(row, weights, weights is self._held):
            raise InputError(
                f"An action needs a finite number for each of {len(self._held)} assets."
            )
        _, _, self._held, *_ = self._books.mark_to_market(row)
        growth = float(self._books.account.growth[row])
        self.log_wealth += (reward := np.log(growth) if growth else -np.inf)
        self._step += 1
        observation, info, is_over = self._observation(), self._info(), self._step == self._periods
        self._periods = self._periods if growth else self._step
        return observation, float(reward) if growth else RUIN, not growth, is_over, info

    def _weights(self, action: np.ndarray) -> Floats:
        wanted = np.clip(np.asarray(action, np.float64).ravel(), -float(self._rules.short), None)
        if self._rules.is_leveraged:
            gross = np.abs(wanted[: len(self.market.securities)]).sum()
            return np.asarray(wanted * self._rules.leverage / max(gross, 1.0))
        if len(wanted) == len(self._held) and not wanted.any():
            return self._held if self._step else np.full(len(wanted), 1 / len(wanted))
        return np.asarray(wanted / wanted.sum())

    def _observation(self) -> Observation:
        close = self._first + self._step
        windows = {
            n: t[close : close + self._episodes.window].copy() for n, t in self._tables.items()
        }
        universe = self.market.universe[close].astype(np.int8)
        return windows | {"held": _bounded(self._held), "universe": universe}

    def _info(self) -> dict[str, Any]:
        return {"close": self.market.when(self._first + self._step), "log_wealth": self.log_wealth}


def _bounded(values: Floats) -> np.ndarray:
    return np.nan_to_num(values).clip(-_LARGEST, _LARGEST).astype(np.float32)
