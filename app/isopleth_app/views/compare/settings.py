"""Everything a user can set in the Compare tab."""

import param

from isopleth.comparison.methods import ONLINE, REFERENCE
from isopleth_app.views.replay.settings import StreamSettings


class CompareSettings(StreamSettings):
    """With the data, these decide the whole picture."""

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
