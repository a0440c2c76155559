"""The error that users can mend, and the wording of its commonest cases."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_MOST_LISTED = 12


class InputError(ValueError):
    """Bad input. The message names the file, column or value, and the mend."""


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """An error for a name that is not among the known ones, with the nearest match.

    >>> print(unknown("column", "SSt", ["sst", "wind"]))
    There is no column 'SSt'. Did you mean 'sst'? Choose from: sst, wind.
    """
    names = [str(each) for each in known]
    by_lower_case = {each.lower(): each for each in names}
    near = get_close_matches(str(name).lower(), by_lower_case, n=1)
    hint = f" Did you mean {by_lower_case[near[0]]!r}?" if near else ""
    listed = ", ".join(names[:_MOST_LISTED]) + (", ..." if len(names) > _MOST_LISTED else "")
    choices = f" Choose from: {listed}." if names else ""
    return InputError(f"There is no {kind} {name!r}.{hint}{choices}")


def as_spelled(name: str, known: Iterable[object]) -> str:
    """The one known name that differs from `name` only in letter case; or else `name`.

    >>> as_spelled("SST", ["sst", "wind"]), as_spelled("T", ["t", "T"]), as_spelled("u", ["v"])
    ('sst', 'T', 'u')
    """
    alike = [str(each) for each in known if str(each).lower() == str(name).lower()]
    return alike[0] if len(alike) == 1 else name


@contextmanager
def as_input_error() -> Iterator[None]:
    """Raise a library's complaint about the user's arrays as an `InputError`, in the same words."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error
