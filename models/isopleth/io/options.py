"""What a user can tell the readers, from Python, the shell or the page."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from isopleth.errors import InputError, unknown

ROLES = ("time", "lat", "lon", "depth", "station")
NONE = "none"  # as a role's column: the file has no such thing
_CHOICES = {"date_order": ("dmy", "mdy", "ymd"), "decimal": (".", ",")}
_NOT_TYPED = ("untrusted",)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The readers' keyword arguments. docs/inputs.md describes each."""

    time: str | None = None
    lat: str | None = None
    lon: str | None = None
    depth: str | None = None
    station: str | None = None
    position: tuple[float, float] | None = None
    missing: tuple[str, ...] = ()
    depth_range: tuple[float, float] | None = None
    date_order: str | None = None
    decimal: str | None = None
    columns: tuple[str, ...] = ()
    sheet: str | None = None
    select: Mapping[str, Any] = field(default_factory=dict)
    crs: str | None = None
    max_unpacked_mb: float = 4000.0
    max_cells: float = 5e8
    untrusted: bool = False

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "ReadOptions":
        """Checked options, from values or from their text."""
        known = [each.name for each in fields(cls)]
        if strangers := [key for key in given if key not in known]:
            raise unknown("reading option", strangers[0], known)
        return cls(**{k: _checked(k, v) for k, v in given.items() if v is not None})

    @property
    def roles(self) -> dict[str, str]:
        """The roles that the user has assigned."""
        return {role: name for role in ROLES if (name := getattr(self, role))}


def parse_options(texts: Iterable[str]) -> dict[str, Any]:
    """Keyword arguments from KEY=VALUE texts.

    >>> parse_options(["depth-range=0,25", "select=level:500", "missing=-1", "missing=x"])
    {'depth_range': (0.0, 25.0), 'select': {'level': '500'}, 'missing': ('-1', 'x')}
    """
    known = [each.name for each in fields(ReadOptions) if each.name not in _NOT_TYPED]
    given: dict[str, Any] = {}
    for text in texts:
        key, equals, value = text.partition("=")
        key = key.strip().lower().replace("-", "_")
        if not equals:
            raise InputError(f"Write the reading option {text!r} as KEY=VALUE, as in lat=Breite.")
        if key not in known:
            raise unknown("reading option", key, known)
        if key == "missing":
            given[key] = (*given.get(key, ()), value)
        elif key == "select":
            given[key] = {**given.get(key, {}), **_checked(key, value)}
        else:
            given[key] = _checked(key, value)
    return given


def _checked(key: str, value: Any) -> Any:
    if key in _CHOICES and value not in _CHOICES[key]:
        raise unknown(key, value, map(repr, _CHOICES[key]))
    if key == "missing":
        return tuple(map(str, value if isinstance(value, list | tuple | set) else [value]))
    if key == "columns":
        return tuple(_items(value))
    if key == "select" and isinstance(value, str):
        name, colon, label = value.partition(":")
        if not colon:
            raise InputError(f"Write select={value} as DIMENSION:VALUE, as in select=depth:100.")
        return {name.strip(): label.strip()}
    if key == "position":
        lat, lon = _numbers(key, value, "latitude,longitude, as in 44.6,-124.3", count=2)
        if not (abs(lat) <= 90 and abs(lon) <= 360):
            raise InputError(f"position={lat:g},{lon:g} is off the globe. Give latitude first.")
        return lat, lon
    if key == "depth_range":
        return tuple(sorted(_numbers(key, value, "two depths in metres, as in 0,25", count=2)))
    if key.startswith("max_"):
        return _numbers(key, [value], "a number", count=1)[0]
    return value


def _items(value: Any) -> list[Any]:
    return [each.strip() for each in value.split(",")] if isinstance(value, str) else list(value)


def _numbers(key: str, value: Any, form: str, count: int) -> list[float]:
    try:
        numbers = [float(each) for each in _items(value)]
    except (TypeError, ValueError):
        numbers = []
    if len(numbers) != count:
        raise InputError(f"{key} cannot be {value!r}. Give {form}.")
    return numbers
