"""The streams that KSR-VQ is measured on: the paper's three, and the bundled PM10."""

from collections.abc import Iterator

import xarray as xr

import isopleth as ip
from isopleth.stream.problem import Problem, pose


def complete(obs: xr.Dataset, target: str, inputs: list[str]) -> Problem:
    """The rows that have the target and every input, since River takes no gaps."""
    return pose(obs[[target, *inputs]].dropna("obs"), target, inputs)


def el_nino() -> Problem:
    """The paper's problem, on its 130,256 complete rows."""
    return complete(
        ip.datasets.load("elnino"), "sst", ["zonal_wind", "meridional_wind", "air_temp"]
    )


def cases() -> Iterator[tuple[str, Problem]]:
    """The Baltic ones need zipped ICES exports in baltic/ices_2022 under ISOPLETH_DATA."""
    yield "El Niño", el_nino()
    yield "PM10", pose(ip.datasets.load("pm10"), "pm10")
    folder = ip.datasets.data_folder() / "baltic" / "ices_2022"
    if not folder.is_dir():
        print(f"Skipping the Baltic problems: there is no {folder}")
        return
    baltic = ip.read_observations(sorted(folder.glob("*.zip")), depth_range=(0, 25))
    yield "Baltic oxygen", complete(baltic, "Dissolved Oxygen", ["Temperature"])
    yield "Baltic salinity", complete(baltic, "Practical Salinity", ["Temperature"])
