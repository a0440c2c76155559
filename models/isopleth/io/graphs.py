"""Networks as GraphML and GeoJSON."""

import json
import re
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd
import xarray as xr

from isopleth.geo import cartesian_km, distance_km, wrap_longitude
from isopleth.io.writers import provenance

_ARC_STEP_KM = 250


class Network(Protocol):
    """What the writers need of a network."""

    @property
    def edges(self) -> pd.DataFrame: ...
    @property
    def nodes(self) -> pd.DataFrame: ...
    def to_dataset(self) -> xr.Dataset: ...


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as plain numbers and text, without their missing values."""
    text = frame.to_json(
        orient="records", date_format="iso", double_precision=15, default_handler=str
    )
    return [{k: v for k, v in row.items() if v is not None} for row in json.loads(text)]


def write_graphml(network: Network, path: Path) -> None:
    import networkx as nx

    def for_xml(row: dict[str, Any]) -> dict[str, Any]:
        return {
            k: re.sub(r"[\x00-\x1f]", " ", v) if isinstance(v, str) else v for k, v in row.items()
        }

    nodes, edges = network.nodes, network.edges
    links = list(zip(edges["node_a"].tolist(), edges["node_b"].tolist(), strict=True))
    graph = (nx.Graph if len(set(links)) == len(links) else nx.MultiGraph)()  # a link per window
    graph.graph.update(for_xml(provenance(network.to_dataset().attrs)))
    graph.add_nodes_from(zip(nodes.index.tolist(), map(for_xml, _records(nodes)), strict=True))
    graph.add_edges_from(
        (*link, for_xml(row)) for link, row in zip(links, _records(edges), strict=True)
    )
    nx.write_graphml(graph, path, infer_numeric_types=True, named_key_ids=True)


def write_geojson(network: Network, path: Path) -> None:
    """Nodes as points, and links as great circles cut at the dateline (RFC 7946, section 3.1.9)."""
    features = [
        _feature("Point", [float(wrap_longitude(node["lon"])), node["lat"]], node)
        for node in _records(network.nodes)
    ]
    for edge in _records(network.edges):
        lines = _arc(edge["lat_a"], edge["lon_a"], edge["lat_b"], edge["lon_b"])
        features.append(_feature("MultiLineString", lines, edge))
    about = provenance(network.to_dataset().attrs)
    collection = {"type": "FeatureCollection", "isopleth": about, "features": features}
    path.write_text(json.dumps(collection, allow_nan=False), encoding="utf-8")


def _feature(kind: str, coordinates: list[Any], properties: dict[str, Any]) -> dict[str, Any]:
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def great_circle(lat_a: float, lon_a: float, lat_b: float, lon_b: float) -> np.ndarray:
    """The short way from a to b as (lon, lat) points, which run on past the dateline."""
    a, b = cartesian_km(lat_a, lon_a), cartesian_km(lat_b, lon_b)
    steps = int(distance_km(lat_a, lon_a, lat_b, lon_b) // _ARC_STEP_KM) + 1
    angle = np.arctan2(np.linalg.norm(np.cross(a, b)), a @ b)
    t = np.linspace(0, 1, steps + 1)[:, None]
    x, y, z = (
        (1 - t) * np.sinc((1 - t) * angle / np.pi) * a + t * np.sinc(t * angle / np.pi) * b
    ).T
    lat = np.degrees(np.arctan2(z, np.hypot(x, y)))
    lon = np.unwrap(np.degrees(np.arctan2(y, x)), period=360).round(6)
    return np.column_stack([lon, lat.round(6)])


def _arc(lat_a: float, lon_a: float, lat_b: float, lon_b: float) -> list[list[list[float]]]:
    """The great circle, in two pieces if it crosses the dateline."""
    points = great_circle(lat_a, lon_a, lat_b, lon_b)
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
