"""Linear models that share one factorisation of X, and their fit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...inputs.arrays import Flags, Floats, Indices
from .axes import by_kernel, rotated
from .basis import Basis
from .cholesky import by_cholesky
from .columns import Columns
from .householder import by_householder

MOST_ORDER = 10_000  # a square matrix of this order takes 800 MB


@dataclass(frozen=True)
class LinearModels:
    """Each model has a ridge penalty and a number of leading columns. One varies."""

    alphas: Floats
    sizes: Indices
    intercept: bool

    @classmethod
    def ridge(cls, alphas: list[float], p: int, intercept: bool) -> "LinearModels":
        """Models on all p columns."""
        return cls(np.array(alphas, float), np.full(len(alphas), p), bool(intercept))

    @np.errstate(over="ignore", invalid="ignore")
    def _factorise(self, X: Floats, y: Floats, weights: Floats | None) -> Basis:
        """By the quickest way that is accurate on this X."""
        if min(X.shape) > MOST_ORDER:
            raise ValueError(
                f"X has shape {X.shape}; its rows or its columns must number at most "
                f"{MOST_ORDER:,}"
            )
        columns = Columns.centred(X, weights, self.intercept)
        is_wide = columns.width > len(X)
        if is_wide and self.alphas.all() and (axes := by_kernel(columns, y, weights)):
            return axes
        penalised = bool(self.alphas.any())
        basis = None if is_wide else by_cholesky(columns, y, weights)
        basis = basis or by_householder(columns, y, weights, largest_first=penalised)
        return rotated(basis) if penalised else basis

    def fit(
        self, X: Floats, y: Floats, offset: Floats, weights: Floats | None
    ) -> "LinearFit":
        """Fit y + offset, where y is shaped (responses, items)."""
        target = y if self.intercept else y + offset
        basis = self._factorise(X[:, : self.sizes.max()], target, weights)
        return LinearFit(self, basis, target, offset)


@dataclass(frozen=True)
class LinearFit:
    """Fitted models. Each keeps a share of each direction of the basis."""

    models: LinearModels
    basis: Basis
    target: Floats
    """What the basis was fitted to: y, less its offset if there is an intercept."""
    offset: Floats

    @cached_property
    @np.errstate(over="ignore")
    def odds(self) -> Floats:
        """(models, directions): the share that a model leaves, over that it keeps."""
        models, basis = self.models, self.basis
        if basis.scales is not None:
            return models.alphas[:, None] / basis.scales / basis.scales
        assert basis.origins is not None
        is_used = basis.origins < models.sizes[:, None] + models.intercept
        return np.where(is_used, 0, np.inf)

    @cached_property
    def shares(self) -> Floats:
        """(models, directions): the hat matrix is Zᵀ diag(shares) Z W."""
        return 1 / (1 + self.odds)

    @cached_property
    def coefficients(self) -> Floats:
        """(models, responses, width), for the centred columns."""
        return self.basis.coefficients(self.shares[:, None] * self.basis.projections)

    def _columns(self, X: Floats) -> Columns:
        return replace(self.basis.columns, X=X[:, : self.models.sizes.max()])

    def undetermined(self, X: Floats) -> Flags:
        """(models, items): True where other best fits would predict otherwise."""
        models, relations = self.models, self.basis.relations
        if relations is None or models.alphas.all():
            return np.zeros((len(models.alphas), len(X)), dtype=bool)
        is_used = relations.redundant < models.sizes[:, None] + models.intercept
        is_used &= (models.alphas == 0)[:, None]
        broken = relations.broken(self._columns(X).block(slice(None)))
        return np.asarray(is_used @ broken)

    def combine(self, coefficients: Floats, X: Floats) -> Floats:
        """Combinations of the centred columns at new rows: (…, items)."""
        columns = self._columns(X)
        return columns.combine(coefficients, columns.part(slice(None)))

    def predict(self, X: Floats) -> Floats:
        """(models, responses, items), less the offset; NaN where undetermined."""
        predictions = self.combine(self.coefficients, X)
        if not self.models.intercept:
            predictions -= self.offset
        return np.where(self.undetermined(X)[:, None], np.nan, predictions)
