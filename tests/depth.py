"""How deep the tests go. By default they are quick. CI sets `PORTFOLIO_THOROUGH=1`."""

import os

import pytest
from hypothesis import settings

IS_THOROUGH = bool(os.environ.get("PORTFOLIO_THOROUGH"))
thorough = pytest.mark.skipif(not IS_THOROUGH, reason="slow: needs PORTFOLIO_THOROUGH=1")
_ONE_OF_EACH_KIND = {"bah", "crp", "ogd", "ons2006", "up", "eg", "olmar", "anticor", "tco"}
_ONE_OF_EACH_KIND |= {"corn", "mix", "min-variance"}


def examples(count):
    """Settings for a property test. A quick run draws a quarter as many."""
    return settings(max_examples=count if IS_THOROUGH else max(count // 4, 3))


def by_depth(strategies):
    """Parameters for a test that compiles each strategy anew. A quick run takes a few."""
    return [
        pytest.param(one, marks=() if one.partition(":")[0] in _ONE_OF_EACH_KIND else thorough)
        for one in strategies
    ]
