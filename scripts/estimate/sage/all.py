"""The estimator imports `sage.all`, which only a whole SageMath has. These parts are enough."""

from importlib import import_module

for _part in ("flint", "modules", "pari", "symbolics"):
    _names = vars(import_module(f"sage.all__sagemath_{_part}"))
    globals().update({name: value for name, value in _names.items() if not name.startswith("_")})

# Imported for plots, which nothing here draws.
line = None
