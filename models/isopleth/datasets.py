"""The catalogue: samples that ship with Isopleth, and data sets that download on request."""

import gzip
import os
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from isopleth.errors import InputError, unknown
from isopleth.io.download import download
from isopleth.progress import Progress, part, silent
from isopleth_data import SAMPLES

if TYPE_CHECKING:
    import xarray as xr

_PSL = "https://downloads.psl.noaa.gov/Datasets"


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A data set, and the settings that suit it."""

    title: str
    kind: Literal["observations", "grid"]
    credit: str
    size_mb: float
    target: str
    inputs: tuple[str, ...] = ()
    surface: Literal["sea", "land"] | None = None
    jobs: tuple[Literal["replay", "field", "network", "compare"], ...]
    files: dict[str, str | None] = field(hash=False)  # each one's address; None if it is bundled
    region: dict[str, slice] = field(default_factory=dict, hash=False)


CATALOGUE = {
    "elnino": Entry(
        title="El Niño: the TAO buoys, 1980–98",
        kind="observations",
        credit="NOAA PMEL, through the UCI Machine Learning Repository",
        size_mb=3,
        target="sst",
        inputs=("air_temp", "zonal_wind", "meridional_wind"),
        surface="sea",
        jobs=("replay", "field", "network", "compare"),
        files={
            "elnino/tao-all2.dat.gz": "https://archive.ics.uci.edu/static/public/122/el+nino.zip"
        },
    ),
    "pm10": Entry(
        title="PM10 in rural Germany, 1998–2009",
        kind="observations",
        credit="European Environment Agency, AirBase",
        size_mb=0.4,
        target="pm10",
        surface="land",
        jobs=("replay", "field", "network", "compare"),
        files={"pm10.nc": None},
    ),
    "colorado-rain": Entry(
        title="Colorado monthly rain, 1895–1997",
        kind="observations",
        credit="US station records, compiled by Doug Nychka",
        size_mb=0.7,
        target="rain",
        surface="land",
        jobs=("replay", "field", "network", "compare"),
        files={"colorado-rain.nc": None},
    ),
    "olinda": Entry(
        title="Olinda, Brazil, from Landsat 7",
        kind="grid",
        credit="US Geological Survey",
        size_mb=0.8,
        target="band_5",
        inputs=("band_2", "band_3", "band_4"),
        jobs=("field",),
        files={"olinda.tif": None},
    ),
    "pacific-sst": Entry(
        title="Pacific winter SST anomalies, 1963–2012",
        kind="grid",
        credit="From the examples of the eofs package",
        size_mb=0.1,
        target="sst",
        surface="sea",
        jobs=("network", "field"),
        files={"pacific-sst.nc": None},
    ),
    "winds": Entry(
        title="Monthly surface winds, 1982–92",
        kind="grid",
        credit="US Navy FNOC, through NOAA PMEL",
        size_mb=2.1,
        target="zonal_wind",
        jobs=("network", "field"),
        files={"winds.nc": None},
    ),
    "south-asia-rain": Entry(
        title="South Asian daily rain, 1982 and 1991",
        kind="grid",
        credit="NOAA CPC Global Unified Precipitation, through NOAA PSL",
        size_mb=132,
        target="precip",
        surface="land",
        jobs=("network", "field"),
        files={
            f"south-asia-rain/precip.{year}.nc": f"{_PSL}/cpc_global_precip/precip.{year}.nc"
            for year in (1982, 1991)
        },
        region={"lat": slice(5, 40), "lon": slice(65, 100)},
    ),
    "gpcp": Entry(
        title="Global monthly rain, from 1979",
        kind="grid",
        credit="Global Precipitation Climatology Project, through NOAA PSL",
        size_mb=20,
        target="precip",
        jobs=("network", "field"),
        files={"gpcp/precip.mon.mean.nc": f"{_PSL}/gpcp/precip.mon.mean.nc"},
    ),
    "ersst": Entry(
        title="Global monthly SST, from 1854",
        kind="grid",
        credit="NOAA Extended Reconstructed SST V5, through NOAA PSL",
        size_mb=162,
        target="sst",
        surface="sea",
        jobs=("network", "field"),
        files={"ersst/sst.mnmean.nc": f"{_PSL}/noaa.ersst.v5/sst.mnmean.nc"},
    ),
}


def load(name: str, *, progress: Progress = silent, **options: Any) -> "xr.Dataset":
    """A data set of the catalogue, downloaded first if need be. `options` go to the reader.

    >>> load("pm10").sizes["obs"]
    149151
    """
    from isopleth.io.grids import read_grid
    from isopleth.io.observations import read_observations

    entry, paths = _entry(name), _paths(name)
    absent = {path: url for path, url in paths.items() if url and not path.exists()}
    for i, (path, url) in enumerate(absent.items()):
        _fetch(url, path, entry, part(progress, i / len(absent), (i + 1) / len(absent)))
    reader = read_grid if entry.kind == "grid" else read_observations
    data = reader(list(paths), **options).sel(entry.region)
    if entry.kind == "grid":
        data = data.assign({key: each.assign_attrs(source=name) for key, each in data.items()})
    return data.assign_attrs(source=name, title=entry.title, credit=entry.credit)


def on_disk(name: str) -> bool:
    """Whether `load` can do without the network."""
    return all(path.exists() for path in _paths(name))


def data_folder() -> Path:
    """Where downloads go: ISOPLETH_DATA, or else the user's cache."""
    import pooch

    return Path(os.environ.get("ISOPLETH_DATA") or pooch.os_cache("isopleth")).expanduser()


def _entry(name: str) -> Entry:
    if name not in CATALOGUE:
        raise unknown("data set", name, CATALOGUE)
    return CATALOGUE[name]


def _paths(name: str) -> dict[Path, str | None]:
    files = _entry(name).files
    return {(data_folder() if url else SAMPLES) / file: url for file, url in files.items()}


def _fetch(url: str, path: Path, entry: Entry, progress: Progress) -> None:
    """Producers rewrite their files, so a download is checked by its content, not by a hash."""

    def finish(partial: Path) -> None:
        try:
            (_keep_member if url.endswith(".zip") else _check_grid)(partial, path.name, entry)
        except (OSError, EOFError, LookupError, RuntimeError, zipfile.BadZipFile) as error:
            raise InputError(f"{url} did not send the expected data. Try again later.") from error

    try:
        download(url, path, finish=finish, progress=progress)
    except InputError as error:
        place = f"{path.parent.name}/{path.name}"
        raise InputError(f"{error} Or put a copy at {place} under ISOPLETH_DATA.") from error


def _keep_member(partial: Path, name: str, entry: Entry) -> None:
    with zipfile.ZipFile(partial) as archive:
        members = {Path(member).name: member for member in archive.namelist()}
        plain = name.removesuffix(".gz")
        packed = (
            archive.read(members[name])
            if name in members
            else gzip.compress(archive.read(members[plain]))
        )
    gzip.decompress(packed)  # checks its length and checksum
    partial.write_bytes(packed)


def _check_grid(partial: Path, name: str, entry: Entry) -> None:
    import xarray as xr

    with xr.open_dataset(partial, engine="netcdf4", decode_times=False) as data:
        data[entry.target][-1].load()
