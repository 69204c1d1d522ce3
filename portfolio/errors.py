"""Errors whose message is written for the user: what is wrong, where, and what to do."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

MOST_LISTED = 8
CHOICES: set[tuple[str, str]] = set()
"""Each declared setting with each word that it takes, such as `("kind", "prices")`."""
_OPTION = re.compile(r"(?<![^\s(])--([a-z]+(?:-[a-z]+)*)(?: (\d[\d.e-]*\b|\w[\w-]*))?")


class PortfolioError(Exception):
    """The base of every error that the command line shows as one plain message.

    >>> import portfolio as pf
    >>> try:
    ...     pf.synthetic.iid(0)
    ... except pf.PortfolioError as error:
    ...     print(error.message)
    periods must be a whole number at least 1, not 0.
    """

    @property
    def message(self) -> str:
        """The text for the command line, which names settings as options."""
        return super().__str__()


class InputError(PortfolioError, ValueError):
    """Data, a setting or a parameter cannot be used as given. In Python, it names keywords.

    >>> import portfolio as pf
    >>> print(pf.InputError("Give --max-weight 0.5, or more --cost-bps."))
    Give max_weight=0.5, or more cost_bps.
    """

    def __str__(self) -> str:
        return in_python(self.message)


def in_python(text: str) -> str:
    """With each option as Python spells it.

    >>> in_python("Add --start 2020-03-02, or --lag 1.")
    "Add start='2020-03-02', or lag=1."
    """
    return _OPTION.sub(_as_keyword, text)


def _as_keyword(option: re.Match[str]) -> str:
    name, word = option[1].replace("-", "_"), option[2]
    if word is None:
        return name
    if word[0].isdigit():
        return f"{name}={word!r}" if re.search(r"\d-|[a-df-z]", word) else f"{name}={word}"
    return f"{name}={word!r}" if (name, word) in CHOICES else f"{name} {word}"


class StrategyError(PortfolioError):
    """A strategy failed to compile, raised, or returned weights that are no portfolio.

    >>> import portfolio as pf
    >>> try:
    ...     pf.backtest(pf.synthetic.cover(2), lambda day: [2, 2])
    ... except pf.StrategyError:
    ...     print("Those do not sum to 1.")
    Those do not sum to 1.
    """


class SolverError(PortfolioError):
    """An optimum could not be certified.

    >>> import portfolio as pf
    >>> try:
    ...     best = pf.best_crp(pf.synthetic.cover(2))
    ... except pf.SolverError:
    ...     best = None
    >>> best.gap < 1e-6
    True
    """


def listing(items: Sequence[str], most: int = MOST_LISTED) -> str:
    """Join a few items and count the rest.

    >>> listing(["a", "b", "c", "d"], most=2)
    'a, b and 2 more'
    """
    shown = ", ".join(items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(number: int, noun: str) -> str:
    """Write a count with its noun.

    >>> counted(1, "gap"), counted(1200, "gap")
    ('1 gap', '1,200 gaps')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def unknown(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among the choices, with the nearest one."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(name.lower(), by_lower_case, n=1)
    hint = f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""
    known = listing(list(by_lower_case.values()), most=24) or "none"
    return InputError(f"There is no {kind} {name!r}.{hint} Choices: {known}.")
