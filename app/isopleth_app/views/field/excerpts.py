"""The part of a data set that one fit sees, in memory, and a sample of it for a preview."""

from collections.abc import Sequence
from math import ceil, sqrt

import numpy as np
import xarray as xr

from isopleth.errors import InputError
from isopleth.gp.chunks import sample_rows
from isopleth.io.tiles import read
from isopleth.progress import Progress
from isopleth.tasks import in_order
from isopleth_app.views.field.subject import Subject

MOST_CELLS = 100_000_000
PREVIEW_CELLS = 30_000


class Excerpts:
    """Keeps the variables last asked for, so that a refit does not read them again."""

    def __init__(self) -> None:
        self._held: dict[tuple[Subject, str | None, str], xr.DataArray] = {}

    def of(
        self, subject: Subject, time: str | None, names: Sequence[str], progress: Progress
    ) -> xr.Dataset:
        """Those of `names` that are variables, at this time."""
        data = subject.at(time)
        if (size := data[subject.target].size) > MOST_CELLS:
            raise InputError(
                f"{subject.target!r} has {size:,} cells, and this tab holds at most "
                f"{MOST_CELLS:,}. Cut out a region, or run `isopleth field` on the file."
            )
        keys = [(subject, time, name) for name in dict.fromkeys(names) if name in data.data_vars]
        self._held = {key: self._held[key] for key in keys if key in self._held}
        unread = [key for key in keys if key not in self._held]
        lazy = [data[[name]] for *_, name in unread]
        loaded = in_order(read, lazy, progress, "Reading the data", local=True)
        self._held |= {key: each[key[-1]] for key, each in zip(unread, loaded, strict=True)}
        return xr.Dataset({key[-1]: self._held[key] for key in keys}, attrs=data.attrs)


def gaps_in(data: xr.Dataset, target: str, inputs: Sequence[str]) -> list[str]:
    """The variables of a grid that lack values where all the others have them."""
    names = [target, *(name for name in inputs if name in data.data_vars)]
    if "obs" in data.dims or len(names) < 2:
        return []
    missing = {name: data[name].variable.isnull() for name in names}
    alone = sum(each.astype(np.uint8) for each in missing.values()) == 1
    return [name for name in names if np.any(missing[name] & alone)]


def sample_of(data: xr.Dataset, target: str) -> xr.Dataset:
    """Random rows of a table, or the middle cell of each square of a grid."""
    if "obs" in data.dims:
        return data.isel(obs=np.sort(sample_rows(data.sizes["obs"], PREVIEW_CELLS, 0)))
    step, sizes = ceil(sqrt(data[target].size / PREVIEW_CELLS)), data[target].sizes
    return data.isel({dim: slice(min(step, size) // 2, None, step) for dim, size in sizes.items()})
