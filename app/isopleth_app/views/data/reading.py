"""Read a data set as corrected, and work out its preview, off the event loop."""

import shutil
import tempfile
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from isopleth.errors import InputError, unknown
from isopleth.figures.sampling import Picture, preview
from isopleth.io.files import blamed
from isopleth.io.report import Report, reading_report, summary
from isopleth.io.sources import columns_of, read_any
from isopleth.progress import Progress
from isopleth_app.library import Library, Source, own_source
from isopleth_app.views.data.settings import corrections_in, reading_options
from isopleth_app.views.data.uploads import PREFIX, Uploads

_PREVIEW_SIDE = 500


@dataclass(frozen=True)
class Reading:
    """A data set as it was read."""

    source: Source
    settings: dict[str, Any]
    result: xr.Dataset
    report: Report
    variables: pd.DataFrame
    picture: Picture

    @property
    def call(self) -> dict[str, Any]:
        """Reading is the whole job, and the source holds its options."""
        return {}


@dataclass(frozen=True)
class Failure:
    """Why a data set could not be read, and the columns that a correction can name."""

    message: str
    columns: list[str]


def look_over(
    library: Library, uploads: Uploads, asked: dict[str, Any], progress: Progress
) -> Reading | Failure:
    """What the Data tab shows for these settings."""
    key = asked["dataset"]
    try:
        source = _source(library, uploads, key, corrections_in(asked), progress)
        data = source.data(progress)
        progress(0.0, "Drawing the preview")
        with blamed(source.title):  # a grid's values are first read here
            variables = source.cached("summary", lambda: summary(data))
            name = _variable(source, variables, asked["variable"])
            picture = preview(data[name], _PREVIEW_SIDE)
    except InputError as error:
        return Failure(str(error), _columns(library, uploads, key, corrections_in(asked)))
    settings = asked | {"variable": name}
    return Reading(source, settings, data, reading_report(data), variables, picture)


def _variable(source: Source, variables: pd.DataFrame, asked: str | None) -> str:
    """The one asked for, or the usual one. In a table, that is its fullest measurement."""
    for name in asked, source.entry and source.entry.target:
        if name in variables.index:
            return str(name)
    if "obs" not in source.data().dims:
        return str(variables.index[0])
    places = variables.index.str.contains("depth|pressure|elevation|altitude", case=False)
    return str((variables["values"].fillna(0) + 1).where(~places, 0).idxmax())


def _source(
    library: Library, uploads: Uploads, key: str, corrections: dict[str, Any], progress: Progress
) -> Source:
    known = library.private.get(key)
    if known and known.corrections == corrections:
        return known
    options = reading_options(corrections)
    progress(0.0, "Reading")
    if key in uploads.files:
        source = _uploaded(key, uploads.files[key], options, corrections)
        if library.has_cluster:
            with blamed(source.title):
                source.data().load()
        return source
    if key.startswith(PREFIX):
        name = key.removeprefix(PREFIX)[:200]
        raise InputError(f"This link needs your own copy of {name}. Drop it on this page.")
    if key not in (shared := library.shared()):
        raise unknown("data set", key[:200], shared)
    if not corrections:
        return shared[key]
    original = shared[key]
    options = {**original.options, **options}
    data = read_any(list(original.names) or original.given, progress=progress, **options)
    about: dict[str, Any] = {
        "names": original.names,
        "options": options,
        "corrections": corrections,
    }
    if (entry := original.entry) and {entry.target, *entry.inputs} <= set(data):
        about["entry"] = entry
    return own_source(original.title, data, key, **about)


def _uploaded(
    key: str, paths: list[Path], options: Mapping[str, Any], corrections: dict[str, Any]
) -> Source:
    # Each read has its own links to the files, so that what it unpacks beside them goes with it.
    folder = Path(tempfile.mkdtemp(dir=paths[0].parent))
    try:
        for path in paths:
            (folder / path.name).hardlink_to(path)
        data = read_any([folder / path.name for path in paths], untrusted=True, **options)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    about = {"names": tuple(path.name for path in paths), "corrections": corrections}
    source = own_source(key.removeprefix(PREFIX), data, key, options=options, **about)
    weakref.finalize(source, shutil.rmtree, folder, ignore_errors=True)
    return source


def _columns(
    library: Library, uploads: Uploads, key: str, corrections: dict[str, Any]
) -> list[str]:
    try:
        if key in uploads.files:
            return columns_of(uploads.files[key], untrusted=True, **reading_options(corrections))
        source = library.shared().get(key)
        return reading_report(source.data()).columns if source and not source.entry else []
    except InputError:
        return []
