"""What `panel serve app [--args FILE... OPTIONS]` runs, once for each browser tab."""

from isopleth_app.served import servable

servable()
