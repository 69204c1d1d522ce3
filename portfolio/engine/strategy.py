"""The class that every strategy, built in or not, derives from."""

import inspect
import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from types import FunctionType
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform, get_origin

import numpy as np
import pandas as pd

from portfolio.arrays import Floats, Ints
from portfolio.engine.day import Day
from portfolio.engine.setup import Setup
from portfolio.engine.target import OrderTerms
from portfolio.engine.theorem import Guarantee, RunFacts
from portfolio.errors import InputError, unknown
from portfolio.jit import Part
from portfolio.parameters import REQUIRED, Parameter, declared, show
from portfolio.solvers.regions import Region, region_of
from portfolio.syntax import parse_options
from portfolio.text import printable

if TYPE_CHECKING:
    from portfolio.engine.experts import Expert

Weights = Floats | Sequence[float] | Mapping[str, float] | pd.Series
"""A weight for each asset in order, or weights by name, where a missing name means zero."""
_CODE = (FunctionType, property, staticmethod, classmethod)
_RESERVED = ("allowed", "assets", "compiled", "fresh", "label", "parameters", "start", "update")


class _Signature:
    """Shows `help` and editors the parameters, in place of `**values`."""

    def __get__(self, instance: object, cls: "type[Strategy]") -> inspect.Signature | None:
        *positional, rest = inspect.signature(cls.__init__).parameters.values()
        if rest.kind is not rest.VAR_KEYWORD:
            return None
        own = positional[1:]
        keywords = [
            inspect.Parameter(
                key,
                rest.KEYWORD_ONLY,
                default=rest.empty if one.default is REQUIRED else one.default,
                annotation=one.annotation,
            )
            for key, one in cls.parameters.items()
            if all(key != taken.name for taken in own)
        ]
        return inspect.Signature([*own, *keywords])


@dataclass_transform(kw_only_default=True, eq_default=False)
class Strategy(Part):
    """A rule that chooses a portfolio after every close.

    Annotated fields are the parameters. `start` creates all state, and `update` returns the next
    weights. Declare the class with `compiled=True` to run the same code through numba.

    Attributes:
        name: What results call it: the class's name in lower case, unless it says `name="..."`.
        parameters: Each parameter's `default` and what it is `about`, by name.
        compiled: Whether the class said `compiled=True`.
        learns_corners: On margin, whether its assets are corner portfolios. If not, it gives
            signed weights.
        assets: From `start` on, the assets' names, in the order of every vector.
        allowed: From `start` on, the portfolios within the run's limits. `allowed.project(v)` is
            the nearest to v.
        cost_rates: From `start` on, each asset's one-way cost, as a fraction.

    Raises:
        InputError: If a parameter is unknown, missing or outside its limits.

    Internal:
        `changed_parameters`, `fresh`, `from_text`, `has_users_part`, `lends_arrays`,
        `order_terms`, `periods_to_learn`, `reads`, `restarts_with_universe`

    >>> import numpy as np
    >>> import portfolio as pf
    >>> class Momentum(pf.Strategy):
    ...     decay: float = 0.9
    ...
    ...     def start(self, n):
    ...         self.score = np.zeros(n)
    ...
    ...     def update(self, day):
    ...         self.score = self.decay * self.score + np.log(day.ratios)
    ...         return np.exp(self.score) / np.exp(self.score).sum()
    >>> Momentum(decay=0.5).label
    'momentum:decay=0.5'
    >>> round(pf.backtest(pf.synthetic.cover(2), Momentum).final_wealth["momentum"], 3)
    1.0
    """

    __signature__ = _Signature()
    _always_packed = "update", "change_universe"
    name: ClassVar[str] = "strategy"
    parameters: ClassVar[dict[str, Parameter]] = {}
    restarts_with_universe: ClassVar[bool] = False
    """For a built-in with no `change_universe`: whether it starts afresh in each new universe."""
    reads: ClassVar[frozenset[str]] = frozenset()
    """For a built-in: the bars that it needs. It then sees every column, as a user's class does."""
    has_users_part = False
    """For one of this package's: whether it holds a user's function, estimator or data."""
    learns_corners: ClassVar[bool] = False
    """On margin: whether its assets are corner portfolios. If not, it gives signed weights."""
    if TYPE_CHECKING:

        @property
        def assets(self) -> list[str]:
            """The assets' names, in the order of every vector. Set just before `start`."""

        @property
        def allowed(self) -> Region:
            """The portfolios within the run's limits. `allowed.project(v)` is the nearest to v."""

        @property
        def cost_rates(self) -> Floats:
            """The one-way cost of trading each asset in this run, as a fraction."""

    def __init_subclass__(cls, compiled: bool = False, name: str | None = None) -> None:
        super().__init_subclass__(compiled)
        if cls.__base__ is Strategy and cls.__module__.startswith("portfolio.strategies."):
            cls.learns_corners = vars(cls).get("learns_corners", True)
        hyphenated = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()
        annotations = {key: inherited.annotation for key, inherited in cls.parameters.items()}
        annotations |= inspect.get_annotations(cls, eval_str=True)
        if "name" not in annotations or "name" not in vars(cls):
            cls.name = name or vars(cls).get("name", hyphenated)
        if taken := [key for key in _RESERVED if key in annotations]:
            raise InputError(f"{cls.__name__} cannot have a parameter {taken[0]!r}. Rename it.")
        cls.parameters = dict(cls.parameters)
        for key, annotation in annotations.items():
            is_constant = annotation is ClassVar or get_origin(annotation) is ClassVar
            if not is_constant and (key in vars(cls) or key not in cls.parameters):
                value = vars(cls).get(key, REQUIRED)
                cls.parameters[key] = declared(value, annotation, f"{cls.__name__}.{key}")
                if cls.parameters[key].default is not REQUIRED:
                    setattr(cls, key, cls.parameters[key].default)

    def __init__(self, /, **values: object) -> None:
        if strangers := [key for key in values if key not in self.parameters]:
            raise unknown(f"{self.name} parameter", strangers[0], self.parameters)
        for key, parameter in self.parameters.items():
            if key not in values and parameter.default is REQUIRED:
                raise InputError(
                    f"{self.name} needs a value for {key}: {parameter.rule}. Every annotated "
                    "field is a parameter, so create state in start() without one."
                )
            _ = parameter.usual  # A faulty default is named, whether it is used or not.
            value = values.get(key, parameter.default)
            setattr(self, key, parameter.accept(value, f"{self.name}: {key}"))

    @classmethod
    def _options_in(cls, text: str, within: str) -> dict[str, str]:
        return parse_options(text, within)

    @classmethod
    def from_text(cls, options: dict[str, str]) -> Self:
        """Build from the command line's `key=value` pairs."""
        return cls(**options)

    def start(self, n: int) -> Weights | None:
        """Define this to create all state. Each run calls it once, on a fresh copy.

        Args:
            n: The number of assets.

        Returns:
            The first weights, or None for equal ones.
        """
        return None

    def update(self, day: Day) -> Weights:
        """Define this to choose the next weights. It is called after each close.

        Args:
            day: What is known at this close.

        Returns:
            An array or list in the assets' order, or a dict or Series by name. Unless on margin,
            the weights sum to 1 and none is negative, or the run stops with `StrategyError`.
        """
        raise NotImplementedError("a strategy must define update(self, day)")

    def regret_bound(self, run: RunFacts) -> float | Guarantee | str | None:
        """Define this to have each backtest check a regret theorem.

        Args:
            run: Its `periods`, `n` assets, `longest_gradient`, the `largest_entry` of any
                gradient, `gradients()` and `final_state()`.

        Returns:
            The most regret that theory allows; or else, as text, why no theorem applies; or None.
            A theorem about another comparator than the best CRP gives a whole `Guarantee`.

        >>> import math
        >>> import portfolio as pf
        >>> class Equal(pf.Strategy):
        ...     def update(self, day):
        ...         return [1 / len(day.held)] * len(day.held)
        ...
        ...     def regret_bound(self, run):
        ...         return run.periods * math.log(run.n)
        >>> pf.backtest(pf.synthetic.cover(2), Equal).guarantees["equal"].held
        True
        """
        return None

    def hire(self, strategy: "Strategy | type[Strategy]") -> "Expert":
        """In `start`, start a copy of another strategy in the same run.

        Args:
            strategy: A class or an instance.

        Returns:
            An expert. Call its `advise(day)` at every close for the weights that it would hold.

        Raises:
            InputError: If called outside `start`, or not given a strategy.

        >>> import portfolio as pf
        >>> class Copycat(pf.Strategy):
        ...     def start(self, n):
        ...         self.expert = self.hire(pf.strategies.UCRP)
        ...
        ...     def update(self, day):
        ...         return self.expert.advise(day)
        >>> round(pf.backtest(pf.synthetic.cover(2), Copycat).final_wealth["copycat"], 3)
        1.125
        """
        from portfolio.engine.experts import hired  # It starts strategies, so it imports this.

        if "_setup" not in vars(self):
            raise InputError("Hire strategies in start(), and not later.")
        if not isinstance(made := strategy() if isinstance(strategy, type) else strategy, Strategy):
            raise InputError(f"Hire a strategy such as pf.strategies.OGD(), not {strategy!r}.")
        return hired(made, vars(self)["_setup"])

    def order_terms(self) -> OrderTerms:
        """How the account is to read the weights."""
        return OrderTerms()

    def periods_to_learn(self) -> int:
        """How many periods fill its window, so that a run too short for that can say so."""
        window = getattr(self, "window", None) if "window" in self.parameters else None
        return window if isinstance(window, int) else 0

    def superlinear_seconds(self, periods: int, n: int) -> float:
        """Define this if it rereads the past, so that a long run can say why it is slow.

        Args:
            periods: The run's length.
            n: The number of assets.

        Returns:
            Roughly the seconds spent on work that grows faster than the run's length.

        >>> import portfolio as pf
        >>> pf.strategies.OGD().superlinear_seconds(10_000, 20)
        0.0
        """
        return 0.0

    def state_size(self, periods: int, n: int) -> float:
        """Define this if it keeps much, so that a run too large for memory is refused at once.

        Args:
            periods: The run's length.
            n: The number of assets.

        Returns:
            Roughly how many numbers a run keeps.

        >>> import portfolio as pf
        >>> pf.strategies.ONS().state_size(10_000, 20)
        800
        """
        return 0.0

    def changed_parameters(self) -> Mapping[str, Any]:
        return {key: getattr(self, key) for key in _changes_in(self)}

    @property
    def label(self) -> str:
        """The name and the parameters that differ from the defaults, as `-s` takes them."""
        options = ",".join(f"{k}={show(v)}" for k, v in self.changed_parameters().items())
        return f"{self.name}:{options}" if options else self.name

    def fresh(self, setup: Setup, columns: Ints | None = None) -> Self:
        """A copy for one run, among all the assets or some, so that no run sees another's state."""
        columns = np.arange(len(setup.assets)) if columns is None else columns
        copy = deepcopy(self)
        for key in self.parameters.keys() - vars(copy).keys():
            vars(copy)[key] = deepcopy(getattr(self, key))
        vars(copy)["assets"] = [setup.assets[at] for at in columns.tolist()]
        vars(copy)["allowed"] = (
            setup.margin.region() if setup.margin else region_of(setup.limits, columns)
        )
        vars(copy)["_setup"] = setup
        # A class may have `cost_rates` of its own. Those left by an earlier run are replaced.
        if "cost_rates" not in vars(copy) or "_was_given_rates" in vars(copy):
            vars(copy).update(cost_rates=setup.cost_rates[columns], _was_given_rates=True)
        return copy

    def __repr__(self) -> str:
        values = ", ".join(f"{key}={text}" for key, text in _changes_in(self).items())
        return printable(f"{type(self).__name__}({values})")


def _changes_in(strategy: Strategy) -> dict[str, str]:
    """The `repr` of each parameter that differs from its default."""
    return {
        key: text
        for key, parameter in strategy.parameters.items()
        if (value := getattr(strategy, key)) is not parameter.usual
        and (text := repr(value)) != repr(parameter.usual)
    }


def is_built_in(part: Part) -> bool:
    """Whether all its code is this package's. A subclass may still change names and defaults."""
    return not getattr(part, "has_users_part", False) and not any(
        isinstance(member, _CODE) and not name.startswith("__annotate")
        for cls in type(part).__mro__[:-1]
        if not cls.__module__.startswith("portfolio.")
        for name, member in vars(cls).items()
    )
