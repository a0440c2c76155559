"""Fitted models as arrays and JSON in an .npz file. Nothing in one is ever run or unpickled."""

import json
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from isopleth.errors import InputError
from isopleth.gp.block import BlockGP
from isopleth.gp.exact import ExactGP
from isopleth.gp.expert import Expert
from isopleth.gp.gate import Gate
from isopleth.gp.lowrank import LowRankGP
from isopleth.gp.search import Hyperparameters
from isopleth.gp.spi import SPIGP
from isopleth.io.files import blamed
from isopleth.io.model_checks import check_model, require
from isopleth.io.writers import FORMAT_VERSION, provenance
from isopleth.stream.codebook import Codebook
from isopleth.stream.ksrvq import KSRVQ
from isopleth.stream.learner import Learner
from isopleth.stream.sketch import QuantileSketch
from isopleth.stream.slopes import Slopes
from isopleth.stream.tuning import Bandwidths

Arrays = dict[str, np.ndarray]

_MODELS = {each.__name__: each for each in (KSRVQ, ExactGP, LowRankGP, BlockGP, SPIGP)}
_PARTS = {
    each.__name__: each
    for each in (
        Learner,
        Codebook,
        Bandwidths,
        Slopes,
        QuantileSketch,
        Hyperparameters,
        Expert,
        Gate,
    )
}
_HEADER = "isopleth"
_REBUILT = "tree_"


def write_model(model: Any, path: Path) -> None:
    name = type(model).__name__
    if _MODELS.get(name) is not type(model):
        raise InputError(f"A {name} cannot be saved. Save one of {', '.join(_MODELS)}.")
    state = {k: v for k, v in vars(model).items() if _is_state(k) and k != _REBUILT}
    if not set(state) - {"n_features_in_", "feature_names_in_"}:
        raise InputError(f"This {name} has learned nothing yet. Fit it first.")
    arrays: Any = {}
    header = {
        **provenance({}),
        "model": name,
        "settings": {k: _packed(v, k, arrays) for k, v in model.get_params().items()},
        "state": {k: _packed(v, k, arrays) for k, v in state.items()},
    }
    arrays[_HEADER] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez(path, **arrays)


def load_model(path: str | os.PathLike[str]) -> Any:
    """The KSRVQ or Gaussian process that `save` wrote. It predicts, and learns on, as that did."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}. Check the path.")
    with blamed(path.name):
        arrays = _arrays(path)
        header = json.loads(arrays.pop(_HEADER).tobytes())
        if header["isopleth_format"] > FORMAT_VERSION:
            raise InputError("A later Isopleth wrote it. Upgrade to open it.")
        settings, state = (
            {k: _unpacked(v, arrays) for k, v in header[key].items()}
            for key in ("settings", "state")
        )
        require(all(map(_is_state, state)), "state")
        model: Any = _MODELS[header["model"]](**settings)
        model.__dict__.update(state)
        check_model(model)
        if isinstance(model, SPIGP):
            model.tree_ = KDTree(model.points_, balanced_tree=False)
    return model


def _is_state(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _arrays(path: Path) -> Arrays:
    with zipfile.ZipFile(path) as archive:
        if f"{_HEADER}.npy" not in archive.namelist():
            raise InputError("It is not a saved model. Write one with isopleth.save.")
        # Models are not compressed, so one cannot take more memory than its file's size.
        require(sum(each.file_size for each in archive.infolist()) <= path.stat().st_size, "size")
    with np.load(path, allow_pickle=False) as saved:
        return dict(saved)


def _packed(value: Any, place: str, arrays: Arrays) -> Any:
    """JSON for a value, with its arrays put aside under the names of their places."""

    def inside(items: Any) -> list[Any]:
        return [[key, _packed(each, f"{place}.{key}", arrays)] for key, each in items]

    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"names": list(map(str, value))}
    if isinstance(value, np.ndarray):
        arrays[place] = value
        return {"array": place}
    if sparse.issparse(value):
        rows = sparse.csr_array(value)
        return {"csr": inside(enumerate([rows.data, rows.indices, rows.indptr]))}
    if (kind := type(value).__name__) in _PARTS:
        return {
            kind: inside((value._asdict() if hasattr(value, "_asdict") else vars(value)).items())
        }
    if isinstance(value, dict):
        return {"dict": inside((int(key), each) for key, each in value.items())}
    if isinstance(value, list | tuple | range):
        return {"tuple" if isinstance(value, tuple) else "list": inside(enumerate(value))}
    raise InputError(f"{place} is a {kind}, which cannot be saved. Give numbers or a list.")


def _unpacked(node: Any, arrays: Arrays) -> Any:
    if not isinstance(node, dict):
        return node
    ((kind, content),) = node.items()
    if kind == "array":
        return arrays.pop(content)  # once only, so that no two parts share memory
    if kind == "names":
        return np.array(list(map(str, content)), object)
    items = {key: _unpacked(each, arrays) for key, each in content}
    values = list(items.values())
    if kind == "csr":
        matrix = sparse.csr_array(tuple(values), shape=(len(values[2]) - 1,) * 2)
        matrix.check_format(full_check=True)
        return matrix
    plain = {"dict": items, "list": values, "tuple": tuple(values)}
    return plain[kind] if kind in plain else _PARTS[kind](**items)
