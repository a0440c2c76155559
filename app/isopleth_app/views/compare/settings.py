"""Everything a user can set in the Compare tab."""

from collections.abc import Mapping
from typing import Any

import param

from isopleth.comparison.methods import ONLINE, REFERENCE
from isopleth_app.settings import Settings


class CompareSettings(Settings):
    """With the data, these decide the whole picture."""

    dataset = param.String(None, label="Data set", doc="The stream to compare methods on.")
    target = param.String(None, label="Target", doc="The variable that the methods predict.")
    inputs = param.List(
        None, label="Inputs", doc="What they predict from, besides time, position and depth."
    )
    methods = param.List(
        [name for name in ONLINE if name != REFERENCE],
        label="Beside KSR-VQ",
        doc="The methods to compare with KSR-VQ. The offline ones take longer.",
    )
    scored = param.Selector(
        objects={
            "Row by row": "row by row",
            "Forecast": "forecast",
            "Fit (offline methods)": "fit",
            "Held out (offline methods)": "held out",
        },
        label="Scored",
        doc="Row by row predicts each row, then learns it. A forecast predicts all rows of one "
        "time first. Offline methods are scored on their own rows, and on unseen blocks of time.",
    )
    sample = param.Selector(
        objects={"Each method's own limit": "auto"}
        | {f"{rows:,} rows": str(rows) for rows in (500, 2000, 10_000, 30_000)},
        label="Offline sample",
        doc="The most rows that an offline method is fitted to, drawn at random.",
    )
    codebook_size = param.Integer(
        500,
        bounds=(10, 5000),
        label="Codebook size",
        doc="How many prototypes KSR-VQ may keep. More remember more, and take longer.",
    )

    def implied_by(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        if "dataset" in changes:
            return dict.fromkeys(["target", "inputs"])
        if "target" in changes and self.inputs:
            return {"inputs": [name for name in self.inputs if name != changes["target"]]}
        return {}
