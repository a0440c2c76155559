"""Copy as Python: a script on the public API that gives the numbers on screen."""

import math
from collections.abc import Mapping
from textwrap import indent
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from isopleth import datasets
from isopleth_app.library import Source

_WIDTH = 88
_JOBS = {
    "replay": ("replay", "print(ip.replay_scores(result))"),
    "field": ("fit_field", "print(ip.field_scores(result))"),
    "network": ("climate_network", "print(result)"),
    "periods": ("compare_periods", "print(result.summary)"),
    "compare": ("compare", "print(ip.compare_scores(result).to_string())"),
}


def script(job: str, source: Source, call: Mapping[str, Any], drawing: Mapping[str, Any]) -> str:
    """It leaves the data in `data` and, for any tab but Data, the job's answer in `result`.

    Run as a program, it also saves the figure that Export gives.
    """
    lines, drawn = ["import isopleth as ip", "", *_reading(source)], "result"
    if job in _JOBS:
        function, ending = _JOBS["periods" if job == "network" and "first" in call else job]
        lines += [_statement(f"result = ip.{function}", "data", call), ending]
    else:
        lines, drawn = [*lines, "print(data)"], "data"
    first = f"{drawn}, '{job}.png'" + ", data=data" * (job == "replay")
    saving = _statement("ip.save", first, {**drawing, "overwrite": True})
    return "\n".join([*lines, "", "if __name__ == '__main__':", indent(saving, "    "), ""])


def _reading(source: Source) -> list[str]:
    if source.key in datasets.CATALOGUE and source.names == (source.key,):
        return [_statement("data = ip.datasets.load", _literal(source.key), source.options)]
    # The server's folders, and any password in an address, are not the browser's to know.
    paths = [urlsplit(name).path if "://" in name else name for name in source.names]
    names = [path.replace("\\", "/").rstrip("/").rpartition("/")[2] or "." for path in paths]
    reader = "read_observations" if "obs" in source.data().dims else "read_grid"
    first = _literal(names[0] if len(names) == 1 else names)
    return [
        "# Run this in the folder that holds the data.",
        _statement(f"data = ip.{reader}", first, source.options),
    ]


def _statement(start: str, first: str, keywords: Mapping[str, Any]) -> str:
    arguments = [first, *(f"{name}={_literal(value)}" for name, value in keywords.items())]
    if len(line := f"{start}({', '.join(arguments)})") <= _WIDTH:
        return line
    return f"{start}(\n" + "".join(f"    {each},\n" for each in arguments) + ")"


def _literal(value: Any) -> str:
    """Python that gives this value. Users' text is always quoted, so it never runs."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_literal(k)}: {_literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        items = ", ".join(map(_literal, value))
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    return repr(value if value is None or isinstance(value, int | float) else str(value))
