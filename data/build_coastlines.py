"""Build the bundled land and borders from the unpacked npm package `world-atlas`.

Usage: python data/build_coastlines.py FOLDER
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely
from shapely.affinity import translate

WORLD = shapely.box(-180, -90, 180, 90)


def read_topology(path: Path, layer: str) -> tuple[list[np.ndarray], list[list[list[int]]]]:
    """A TopoJSON file's arcs in degrees, and its polygons as rings of arc numbers."""
    topology = json.loads(path.read_text(encoding="utf-8"))
    scale, shift = topology["transform"]["scale"], topology["transform"]["translate"]
    arcs = [np.cumsum(arc, axis=0) * scale + shift for arc in topology["arcs"]]
    polygons = []
    for shape in topology["objects"][layer]["geometries"]:
        polygons += shape["arcs"] if shape["type"] == "MultiPolygon" else [shape["arcs"]]
    return arcs, polygons


def unwrapped(points: np.ndarray) -> np.ndarray:
    return np.column_stack([np.unwrap(points[:, 0], period=360), points[:, 1]])


def cut_at_dateline(shape: shapely.Geometry) -> Iterator[shapely.Geometry]:
    for shift in (-360, 0, 360):
        piece = shapely.set_precision(translate(shape, shift).intersection(WORLD), 2.0**-12)
        yield from (part for part in shapely.get_parts(piece) if not part.is_empty)


def land(path: Path) -> Iterator[np.ndarray]:
    arcs, polygons = read_topology(path, "land")
    for rings in polygons:
        outlines = [
            unwrapped(np.concatenate([arcs[i] if i >= 0 else arcs[~i][::-1] for i in ring]))
            for ring in rings
        ]
        # Antarctica's first ring may be the pole itself, with the coast as its second.
        points = next(each for each in outlines if each[:, 1].max() > -89)
        if abs(points[0, 0] - points[-1, 0]) > 180:
            points = np.vstack([points, [points[-1, 0], -90], [points[0, 0], -90]])
        valid = shapely.make_valid(shapely.Polygon(points), method="structure")
        for part in cut_at_dateline(valid):
            if isinstance(part, shapely.Polygon):
                # Short segments keep the edge along the pole from looking like a jump.
                yield shapely.get_coordinates(part.exterior.segmentize(5))


def borders(path: Path) -> Iterator[np.ndarray]:
    arcs, polygons = read_topology(path, "countries")
    uses = Counter(max(i, ~i) for rings in polygons for ring in rings for i in ring)
    for shared in (arcs[i] for i, count in uses.items() if count > 1):
        yield from map(
            shapely.get_coordinates, cut_at_dateline(shapely.LineString(unwrapped(shared)))
        )


def joined(parts: Iterator[np.ndarray]) -> np.ndarray:
    gap = np.full((1, 2), np.nan)
    return np.concatenate([each for part in parts for each in (part, gap)])[:-1].astype(np.float32)


if __name__ == "__main__":
    find = Path(sys.argv[1]).rglob
    layers = {}
    for scale in ("110m", "50m"):
        layers[f"land_{scale}"] = joined(land(next(find(f"land-{scale}.json"))))
        layers[f"borders_{scale}"] = joined(borders(next(find(f"countries-{scale}.json"))))
    np.savez_compressed(Path(__file__).parent / "isopleth_data" / "coastlines.npz", **layers)
