"""Plan, price and analyse crowdsourced ratings and labels.

The public names are listed in `__init__.pyi` and load on first use, so importing the package is instant.
Each explains itself under `help`, with examples that assume `import crowdgauge as cg`.
"""

import lazy_loader

__version__ = "0.2.0.dev0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
