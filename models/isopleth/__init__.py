"""Isopleth's model engine: replay a stream, map a field, find a network.

Names load on first use, so that ``import isopleth`` is instant. ``__init__.pyi`` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
