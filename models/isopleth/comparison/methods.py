"""The methods that can be compared, and the ways in which they are scored."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from isopleth.baselines.kernel_smoother import KernelSmoother
from isopleth.baselines.persistence import LastValue
from isopleth.baselines.takagi_sugeno import DENFIS, ETS, RecursiveLeastSquares
from isopleth.errors import InputError, unknown
from isopleth.gp.block import BlockGP
from isopleth.stream.problem import Problem


class Method(NamedTuple):
    """One entry of `METHODS`."""

    label: str
    online: bool
    build: Callable[[Problem, int], Any]
    """A fresh estimator, given the problem and the codebook size."""
    sample: int | None = None
    """The most rows that an offline method is fitted to by default; None for all."""


def _mars(problem: Problem, size: int) -> Any:
    try:
        from pymars import Earth
    except ImportError as error:
        raise InputError(
            "MARS needs an extra. In Isopleth's folder: pip install '.[mars]'"
        ) from error
    # Friedman's spans keep knots off the ends of the data, where a hinge would fit one row.
    earth = Earth(max_degree=2, max_terms=21, minspan_alpha=0.05, endspan_alpha=0.05)
    return make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler(), earth
    )


METHODS = {
    "ksrvq": Method("KSR-VQ", True, lambda problem, size: problem.model(codebook_size=size)),
    "ksrvq_paper": Method(
        "KSR-VQ as published",
        True,
        lambda problem, size: problem.model(codebook_size=size, method="paper"),
    ),
    "denfis": Method("DENFIS", True, lambda *_: DENFIS()),
    "ets": Method("eTS", True, lambda *_: ETS()),
    "rls": Method("Recursive least squares", True, lambda *_: RecursiveLeastSquares()),
    "last_value": Method("Last value", True, lambda *_: LastValue(station=0, level=1)),
    "ksr": Method("KSR", False, lambda problem, _: KernelSmoother(problem.periods), 30_000),
    "mars": Method("MARS", False, _mars, 2_000),
    "block_gp": Method("Block-GP", False, lambda *_: BlockGP()),
}
REFERENCE = "ksrvq"
ONLINE = tuple(name for name, method in METHODS.items() if method.online)
OFFLINE = tuple(name for name in METHODS if name not in ONLINE)

SCORED = {
    "row by row": "prediction",
    "forecast": "forecast",
    "fit": "fit",
    "held out": "held_out",
}
"""Each way of scoring, and the end of its variables' names: two online, then two offline."""


def chosen(methods: Sequence[str] | None) -> list[str]:
    """The keys of `METHODS` for these names, labels or groups. KSR-VQ always comes first."""
    known = {_bare(word): (key,) for key, each in METHODS.items() for word in (key, each.label)}
    groups = {"online": ONLINE, "offline": OFFLINE, "all": (*ONLINE, *OFFLINE)}
    asked = ONLINE if methods is None else [methods] if isinstance(methods, str) else methods
    names = [REFERENCE]
    for word in (word for each in asked for word in str(each).split(",") if word.strip()):
        if (found := groups.get(_bare(word)) or known.get(_bare(word))) is None:
            raise unknown("method", word.strip(), [*METHODS, *groups])
        names += found
    return list(dict.fromkeys(names))


def variable_name(method: str, scored: str) -> str:
    """Where a result holds these predictions. Their standard deviation adds "_std"."""
    if scored not in SCORED:
        raise unknown("way of scoring", scored, SCORED)
    return f"{method}_{SCORED[scored]}"


def _bare(word: str) -> str:
    return re.sub(r"[\W_]", "", word.lower())
