"""Exact cross-validation, and the asymptotics of Stone (1977).

Names load on first use, so that ``import cvlib`` and the command line start at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .maths import limits, variance
    from .maths.assessment import assess, assess_choice, choose
    from .maths.blocks import BalancedBlocks
    from .maths.limits import mean_vs_median
    from .maths.linear import LeastSquares, NestedModels, RidgePath
    from .maths.location import Mean, Median, ShiftedMinimum
    from .maths.variance import design_variance
    from .simulation.choice import simulate_choice
    from .simulation.engine import simulate
    from .simulation.estimate import Estimate
    from .tables.load import load

_MODULES = {
    "maths": ["limits", "variance"],
    "maths.assessment": ["assess", "assess_choice", "choose"],
    "maths.blocks": ["BalancedBlocks"],
    "maths.limits": ["mean_vs_median"],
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
    "ShiftedMinimum", "assess", "assess_choice", "choose", "design_variance", "limits", "load",
    "mean_vs_median", "simulate", "simulate_choice", "variance",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            home = import_module(f"{__name__}.{module}")
            globals()[name] = getattr(home, name, None) or import_module(f"{home.__name__}.{name}")
            return globals()[name]
    raise AttributeError(f"module 'cvlib' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
