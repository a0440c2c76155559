"""Questions about a whole column, answered alike whether it is read at once or in batches.

How a cell is read can hang on a row far below it: 13/04/2019 settles 03/04/2019. So the readers
never judge a column by the cells in hand. They hand what they found to an `Evidence`, which adds it
to what other batches held and gives the verdict. If a pass over the table ends with other verdicts
than it gave on the way, the next pass starts from its totals.
"""

import operator
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

Found = TypeVar("Found")
Verdict = TypeVar("Verdict", bound=Hashable)
Span = tuple[float, float]


@dataclass(frozen=True)
class Evidence:
    """What one pass has found in a table. A fresh one suits a table that is read at once."""

    known: dict[Hashable, Any] = field(default_factory=dict)  # the totals of the pass before
    above: dict[Hashable, Any] = field(default_factory=dict)  # those of the batches before
    totals: dict[Hashable, Any] = field(default_factory=dict)
    verdicts: dict[tuple[Any, ...], set[Hashable]] = field(default_factory=dict)
    column: Hashable = ""

    def on(self, column: Hashable) -> "Evidence":
        """The same evidence, for questions about one column."""
        return replace(self, column=column)

    def next_batch(self) -> None:
        self.above.update(self.totals)

    def next_pass(self) -> "Evidence":
        return Evidence(self.totals)

    def settled(self) -> bool:
        """Whether every verdict given is the one that all the evidence gives."""
        return all(
            given == {rule(self.totals[key], *more)}
            for (key, rule, *more), given in self.verdicts.items()
        )

    def weigh(
        self,
        question: str,
        found: Found,
        merge: Callable[[Found, Found], Found],
        rule: Callable[..., Verdict],
        *more: Hashable,
    ) -> Verdict:
        """`rule(total, *more)`, where the total merges what each batch found.

        The rule is kept until the pass ends, so it should be a plain function, not a closure.
        """
        key = self.column, question
        self.totals[key] = merge(self.above[key], found) if key in self.above else found
        verdict = rule(self.known.get(key, self.totals[key]), *more)
        self.verdicts.setdefault((key, rule, *more), set()).add(verdict)
        return verdict

    def any(self, question: str, found: object) -> bool:
        return self.weigh(question, bool(found), operator.or_, bool)

    def all(self, question: str, found: object) -> bool:
        return self.weigh(question, bool(found), operator.and_, bool)

    def most(self, question: str, ayes: int, noes: int) -> bool:
        """Whether the ayes outnumber the noes."""
        return self.weigh(question, int(ayes) - int(noes), operator.add, _is_positive)

    def first(self, question: str, found: pd.Series) -> str:
        """The first of the texts found, as an example for a message."""
        return self.weigh(question, next(iter(found), ""), lambda a, b: a or b, str)

    def distinct(self, question: str, found: Iterable[Found]) -> tuple[Found, ...]:
        """The different things found, in order of appearance."""
        return self.weigh(question, dict.fromkeys(found), operator.or_, tuple)

    def least(self, question: str, found: Iterable[Any], count: int) -> tuple[Any, ...]:
        """The `count` smallest of the different things found."""
        few = sorted(set(found))[:count]
        return self.weigh(question, few, lambda a, b: sorted({*a, *b})[:count], tuple)

    def span(
        self, question: str, values: ArrayLike, rule: Callable[..., Verdict], *more: Hashable
    ) -> Verdict:
        """`rule((lowest, highest), *more)`; with no values, those are +inf and -inf."""
        return self.weigh(question, span_of(values), wider, rule, *more)

    def head(self, cells: pd.Series, count: int, rule: Callable[[pd.Series], Verdict]) -> Verdict:
        """`rule` of a column's first `count` cells, as text."""
        # Through a list, as a slice would keep its whole batch alive.
        found = pd.Series(cells.iloc[:count].astype("string").tolist(), dtype="string")
        question = f"first {count} for {rule.__name__}"
        return self.on(cells.name).weigh(
            question, found, lambda a, b: pd.concat([a, b.iloc[: count - len(a)]]), rule
        )

    def relay(self, question: str, make: Callable[[Found | None], Found]) -> Found:
        """Make something from what the batch before made, which is None for the first."""
        key = self.column, question
        self.totals[key] = made = make(self.above.get(key))
        return made


def span_of(values: ArrayLike) -> Span:
    floats = np.asarray(values, np.float64)
    low, high = np.fmin.reduce(floats, initial=np.inf), np.fmax.reduce(floats, initial=-np.inf)
    return float(low), float(high)


def wider(a: Span, b: Span) -> Span:
    return min(a[0], b[0]), max(a[1], b[1])


def _is_positive(total: int) -> bool:
    return total > 0
