"""Networks as GraphML and GeoJSON, written in blocks of rows so that memory stays flat."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from isopleth.geo import cartesian_km, distance_km, wrap_longitude
from isopleth.io.writers import provenance

_ARC_STEP_KM = 250
_BLOCK_ROWS = 5000
_GRAPHML_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}


class Network(Protocol):
    """What the writers need of a network."""

    @property
    def edges(self) -> pd.DataFrame: ...
    @property
    def nodes(self) -> pd.DataFrame: ...
    def to_dataset(self) -> xr.Dataset: ...


def _blocks(frame: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, list[dict[str, Any]]]]:
    """Runs of rows, each also as plain numbers and text without its missing values."""
    for start in range(0, len(frame), _BLOCK_ROWS):
        block = frame.iloc[start : start + _BLOCK_ROWS]
        text = block.to_json(
            orient="records", date_format="iso", double_precision=15, default_handler=str
        )
        yield block, [{k: v for k, v in row.items() if v is not None} for row in json.loads(text)]


def write_graphml(network: Network, path: Path) -> None:
    """NetworkX would hold the whole document, which takes 900 MB for 100,000 links."""
    about = pd.DataFrame([provenance(network.to_dataset().attrs)])
    tables = {"graph": about, "node": network.nodes, "edge": network.edges}
    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="utf-8"?>\n')
        file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        keys: dict[str, dict[str, str]] = {owner: {} for owner in tables}
        for owner, table in tables.items():
            for name, column in table.items():
                taken = any(name in each for each in keys.values())
                key = keys[owner][str(name)] = quoteattr(f"{owner}_" * taken + str(name))
                kind = _GRAPHML_TYPES.get(column.dtype.kind, "string")
                named = f'attr.name={quoteattr(str(name))} attr.type="{kind}"'
                file.write(f'<key id={key} for="{owner}" {named}/>\n')
        file.write('<graph edgedefault="undirected">\n')
        file.writelines(_data(rows[0], keys["graph"]) + "\n" for _, rows in _blocks(about))
        for block, rows in _blocks(network.nodes):
            for node, row in zip(block.index, rows, strict=True):
                file.write(f"<node id={quoteattr(str(node))}>{_data(row, keys['node'])}</node>\n")
        for _, rows in _blocks(network.edges):
            for row in rows:
                a, b = quoteattr(str(row["node_a"])), quoteattr(str(row["node_b"]))
                file.write(f"<edge source={a} target={b}>{_data(row, keys['edge'])}</edge>\n")
        file.write("</graph>\n</graphml>\n")


def _data(row: dict[str, Any], keys: dict[str, str]) -> str:
    return "".join(f"<data key={keys[name]}>{_xml(value)}</data>" for name, value in row.items())


def _xml(value: Any) -> str:
    if isinstance(value, str):
        return escape(re.sub(r"[\x00-\x1f]", " ", value))
    return str(value).lower()


def write_geojson(network: Network, path: Path) -> None:
    """Nodes as points, and links as great circles cut at the dateline (RFC 7946, section 3.1.9)."""
    about = json.dumps(provenance(network.to_dataset().attrs), allow_nan=False)
    with path.open("w", encoding="utf-8") as file:
        file.write(f'{{"type": "FeatureCollection", "isopleth": {about}, "features": [')
        for k, features in enumerate(_features(network)):
            file.write(", " * (k > 0) + json.dumps(features, allow_nan=False)[1:-1])
        file.write("]}")


def _features(network: Network) -> Iterator[list[dict[str, Any]]]:
    for block, rows in _blocks(network.nodes):
        points = np.column_stack([wrap_longitude(block["lon"]), block["lat"]]).tolist()
        yield [_feature("Point", *each) for each in zip(points, rows, strict=True)]
    for block, rows in _blocks(network.edges):
        arcs = great_circles(block["lat_a"], block["lon_a"], block["lat_b"], block["lon_b"])
        lines = map(_cut_at_dateline, arcs)
        yield [_feature("MultiLineString", *each) for each in zip(lines, rows, strict=True)]


def _feature(kind: str, coordinates: list[Any], properties: dict[str, Any]) -> dict[str, Any]:
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def great_circles(
    lat_a: ArrayLike, lon_a: ArrayLike, lat_b: ArrayLike, lon_b: ArrayLike
) -> list[np.ndarray]:
    """The short way from each a to its b as (lon, lat) points, which run on past the dateline."""
    a, b = cartesian_km(lat_a, lon_a), cartesian_km(lat_b, lon_b)
    steps = (distance_km(lat_a, lon_a, lat_b, lon_b) // _ARC_STEP_KM).astype(int) + 1
    link = np.repeat(np.arange(len(steps)), steps + 1)
    first = np.cumsum(steps + 1) - (steps + 1)
    t = ((np.arange(len(link)) - first[link]) / steps[link])[:, None]
    half_turns = np.arctan2(np.linalg.norm(np.cross(a, b), axis=1), (a * b).sum(axis=1)) / np.pi
    a, b, angle = a[link], b[link], half_turns[link, None]
    x, y, z = ((1 - t) * np.sinc((1 - t) * angle) * a + t * np.sinc(t * angle) * b).T
    lat, lon = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
    laps = np.round((np.unwrap(lon, period=360) - lon) / 360)
    lon += 360 * (laps - laps[first][link])
    return np.split(np.column_stack([lon, lat]).round(6), first)[1:]


def _cut_at_dateline(points: np.ndarray) -> list[list[list[float]]]:
    lon, lat = points.T
    beyond = np.abs(lon) > 180
    if not beyond.any():
        return [points.tolist()]
    i = int(beyond.argmax())
    seam = np.copysign(180.0, lon[i])
    crossing = lat[i - 1] + (lat[i] - lat[i - 1]) * (seam - lon[i - 1]) / (lon[i] - lon[i - 1])
    points = np.insert(points, i, [seam, crossing], axis=0)
    pieces = points[: i + 1], points[i:] - [2 * seam, 0]
    return [piece.round(6).tolist() for piece in pieces if np.ptp(piece[:, 0]) > 0]
