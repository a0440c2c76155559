"""The Isopleth dashboard and command line. `show` puts one of its views in a notebook."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"notebook.show": ["show"]}
)
