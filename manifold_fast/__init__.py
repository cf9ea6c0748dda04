"""Fast dimensionality reduction behind scikit-learn's interface.

The public names are listed in ``__init__.pyi``, and each is imported when it is first used.
"""

import pkgutil

import lazy_loader

# In a checkout this folder shadows the installed package, which has the compiled kernels.
__path__ = pkgutil.extend_path(__path__, __name__)
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.1.0"
