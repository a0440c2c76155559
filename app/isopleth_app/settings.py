"""A view's settings: checked on the server, whether they come from a widget or from the URL."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import param

from isopleth.errors import InputError, unknown

_LONGEST_TEXT = 300


class Settings(param.Parameterized):
    """Subclasses declare one labelled, documented parameter for each thing a user can set.

    None means "choose for me". A view writes its choice back once the data has been read.
    """

    def __init__(
        self, complain: Callable[[str], None], proposed: Callable[[], None] = lambda: None
    ) -> None:
        super().__init__()
        self._complain, self._proposed = complain, proposed

    @property
    def names(self) -> list[str]:
        """The names of the settings."""
        return [name for name in self.param if name != "name"]

    def values(self) -> dict[str, Any]:
        """A copy that a job can read on its own thread."""
        return {name: getattr(self, name) for name in self.names}

    def propose(self, **changes: Any) -> bool:
        """Make these changes, or say why not."""
        try:
            checked = {name: _checked(self.param[name], value) for name, value in changes.items()}
        except InputError as error:
            self._complain(str(error))
            return False
        self._proposed()
        self.param.update(**self.implied_by(checked) | checked)
        return True

    def implied_by(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """What else changes when a user makes `changes`: a new data set resets the target, say."""
        return {}

    def read_query(self, query: Mapping[str, Sequence[str]]) -> None:
        """Take what is sound in a URL's query, and complain of the rest."""
        problems = []
        for name in self.names:
            if query.get(name):
                about = self.param[name]
                try:
                    setattr(self, name, _checked(about, _parsed(about, query[name])))
                except InputError as error:
                    problems.append(f"{error} The link's value was ignored.")
        if problems:
            self._complain(" ".join(problems))

    def query(self, **instead: Any) -> dict[str, Any]:
        """The settings that differ from their defaults, for `urlencode(..., doseq=True)`."""
        changed = {k: v for k, v in (self.values() | instead).items() if v != self.param[k].default}
        return {name: "" if value == [] else value for name, value in changed.items()}


def _parsed(about: param.Parameter, texts: Sequence[str]) -> Any:
    text = texts[-1]
    if isinstance(about, param.List):
        return [each for each in texts if each]
    if isinstance(about, param.Boolean):
        return {"true": True, "false": False}.get(text.lower(), text)
    if isinstance(about, param.Number):
        try:
            return int(text) if isinstance(about, param.Integer) else float(text)
        except ValueError:
            return text
    return text


def _checked(about: param.Parameter, value: Any) -> Any:
    if value is None and about.allow_None:
        return value
    if isinstance(about, param.Selector):
        if value not in about.objects:
            raise unknown(about.label.lower(), _short(value), about.objects)
    elif not _fits(about, value):
        raise InputError(f"{about.label} must be {_wanted(about)}, not {_short(value)!r}.")
    return value


def _fits(about: param.Parameter, value: Any) -> bool:
    if isinstance(about, param.Number):
        low, high = _range(about)
        kinds = int if isinstance(about, param.Integer) else (int, float)
        return isinstance(value, kinds) and low <= value <= high and abs(value) != math.inf
    if isinstance(about, param.List):
        return isinstance(value, list) and all(isinstance(each, str) for each in value)
    return isinstance(value, bool if isinstance(about, param.Boolean) else str)


def _wanted(about: param.Parameter) -> str:
    if not isinstance(about, param.Number):
        return "true or false" if isinstance(about, param.Boolean) else "text"
    low, high = _range(about)
    kind = "a whole number" if isinstance(about, param.Integer) else "a number"
    return kind + f" from {low:,}" * (low > -math.inf) + f" up to {high:,}" * (high < math.inf)


def _range(about: param.Number) -> tuple[float, float]:
    low, high = about.bounds or (None, None)
    return -math.inf if low is None else low, math.inf if high is None else high


def _short(value: Any) -> Any:
    return value[:_LONGEST_TEXT] if isinstance(value, str) else value
