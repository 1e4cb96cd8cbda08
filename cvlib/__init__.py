"""Exact cross-validation, and the asymptotics of Stone (1977).

Names load on first use, so that ``import cvlib`` and the command line start at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # for editors and type checkers
    from . import variance
    from .maths.assessment import assess, assess_choice, choose
    from .maths.blocks import BalancedBlocks
    from .maths.limits import mean_vs_median, mean_vs_minimum
    from .maths.linear import LeastSquares, NestedModels, RidgePath
    from .maths.location import Mean, Median, ShiftedMinimum
    from .maths.variance import design_variance
    from .simulation.choice import simulate_choice
    from .simulation.engine import simulate
    from .simulation.estimate import Estimate
    from .tables.load import load

_MODULES = {
    "maths.assessment": ["assess", "assess_choice", "choose"],
    "maths.blocks": ["BalancedBlocks"],
    "maths.limits": ["mean_vs_median", "mean_vs_minimum"],
    "maths.linear": ["LeastSquares", "NestedModels", "RidgePath"],
    "maths.location": ["Mean", "Median", "ShiftedMinimum"],
    "maths.variance": ["design_variance"],
    "simulation.choice": ["simulate_choice"],
    "simulation.engine": ["simulate"],
    "simulation.estimate": ["Estimate"],
    "tables.load": ["load"],
}

__all__ = [
    "BalancedBlocks", "Estimate", "LeastSquares", "Mean", "Median", "NestedModels", "RidgePath",
    "ShiftedMinimum", "assess", "assess_choice", "choose", "design_variance", "load", "mean_vs_median",
    "mean_vs_minimum", "simulate", "simulate_choice", "variance",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name == "variance":
        return import_module(".variance", __name__)
    for module, names in _MODULES.items():
        if name in names:
            return globals().setdefault(name, getattr(import_module(f".{module}", __name__), name))
    raise AttributeError(f"module 'cvlib' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
