"""An orthonormal basis of a linear model's columns, however it was found."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...inputs.arrays import Flags, Floats, Indices, Rows
from .columns import Columns

# A relation's slopes differ from the true ones by at most three of its bounds: for the
# fitted gap, the true gap and trimming. The new row's rounding is a fourth.
BOUNDS_OF_A_GAP = 4


@dataclass(frozen=True)
class Relations:
    """How the kept columns reproduce the redundant ones."""

    kept: Indices
    redundant: Indices
    slopes: Floats
    """(redundant, kept)."""
    bounds: Floats
    """For each relation, the norm of the rounding error that it may have."""
    inverse: Floats
    """From the kept columns to coordinates in the basis."""

    def gaps(self, block: Floats) -> Floats:
        """(redundant, items): how far each row of a block is from each relation."""
        return np.asarray(block[self.redundant] - self.slopes @ block[self.kept])

    def broken(self, block: Floats) -> Flags:
        """(redundant, items): True where a new row departs from a relation."""
        reach = np.linalg.norm(self.inverse.T @ block[self.kept], axis=0)
        allowed = BOUNDS_OF_A_GAP * self.bounds[:, None] * reach
        return np.asarray(np.abs(self.gaps(block)) > allowed)


@dataclass(frozen=True)
class Basis:
    """Z = (source · transform)ᵀ, with Z W Zᵀ = I. Any intercept is its first row."""

    columns: Columns
    source: Columns
    transform: Floats
    projections: Floats
    """(responses, directions): Z W y."""
    coefficients: Callable[[Floats], Floats]
    """From coordinates to coefficients of the columns, along the last axis."""
    triangle: Floats | None = None
    """(directions, width): the coordinates of the columns, unless they are too many."""
    origins: Indices | None = None
    """In column order: the column that each direction came from."""
    scales: Floats | None = None
    """Along the principal axes: the singular values, infinite for an intercept."""
    inflation: float = 1.0
    """The error in Z W Zᵀ is about ε times this."""
    relations: Relations | None = None

    @property
    def rank(self) -> int:
        return int(self.transform.shape[1])

    def at(self, rows: Rows) -> Floats:
        """Z at some rows: (directions, items)."""
        return self.source.combine(self.transform.T, self.source.part(rows))
