"""The deletion formulas on a fitted basis, with a guard on each split.

Each method takes a batch of splits. It returns their held-out residuals, shaped
(models, responses, items), and flags, shaped (models, splits), for those that it cannot
trust.
"""

from functools import cached_property

import numpy as np

from ...inputs.arrays import EPS, TINY, Flags, Floats, Rows, at_rows
from ...inputs.designs import Batch
from . import deletion
from .models import LinearFit

# M errs by about ε times the basis's inflation, and a held-out residual by that over
# the least eigenvalue of M_TT. The result should keep this relative accuracy.
ACCURACY = 1e-7
LEAST_EIGENVALUE = 1e-6  # leaves three more digits for the error of ill-conditioned X
# Measured: a new factorisation costs about as much as solving systems whose orders,
# cubed, add up to 20 n rank², and no less than a millisecond.
COST_OF_A_FACTORISATION = 20
LEAST_COST = 1e7
# Measured: for so many models, a series of a dozen terms beats a system for each.
MODELS_FOR_A_SERIES = 5
MOST_LEVERAGE = 0.05


def _by_set(values: Floats, count: int) -> Floats:
    """From (k, all items) to (sets, k, the set's items)."""
    size = values.shape[1] // count
    return values.reshape(len(values), count, size).transpose(1, 0, 2)


class Hat:
    """M = I − H for each model of a fit, stored as base · I + Zᵀ diag(gain) Z W."""

    def __init__(
        self, fit: LinearFit, weights: Floats | None, least_trusted: float = 0
    ) -> None:
        self.fit = fit
        self.basis = fit.basis
        self.weights = weights
        self.n = fit.target.shape[1]
        self.n_models = len(fit.shares)
        self.least_trusted = max(
            least_trusted, LEAST_EIGENVALUE, EPS * self.basis.inflation / ACCURACY
        )
        self.base = 1.0
        self.gain = -fit.shares
        used = self.n if weights is None else np.count_nonzero(weights)
        if self.basis.rank == used and fit.models.alphas.any():
            # Z spans everything, so M needs no subtraction, and its scale cancels.
            with np.errstate(divide="ignore"):
                left = 1 / (1 + 1 / fit.odds)
            largest = left.max(axis=1, keepdims=True)
            self.base = 0.0
            self.gain = left / np.maximum(largest, TINY)
        self.loadings = np.concatenate(self.gain[:, None] * self.basis.projections)
        self.unseen = self._unseen()

    def _unseen(self) -> Flags | None:
        """Rows of weight zero that the basis of the others does not describe."""
        if self.weights is None or self.weights.all():
            return None
        unseen: Flags = self.weights == 0
        if not self.base:
            return unseen
        if self.basis.relations is None:
            return None
        block = self.basis.columns.block(np.flatnonzero(unseen))
        unseen[unseen] = self.basis.relations.broken(block).any(axis=0)
        return unseen

    def _residuals(self, z: Floats, rows: Rows) -> Floats:
        """My at some rows: (models, responses, items)."""
        residuals: Floats = (self.loadings @ z).reshape(self.n_models, -1, z.shape[1])
        if self.base:
            residuals += at_rows(self.fit.target, rows)
        return residuals

    def _diagonal(self, z_squared: Floats, rows: Rows) -> Floats:
        """Mᵢᵢ at some rows: (models, items). It is 0 at an unseen row."""
        diagonal: Floats = self.gain @ z_squared
        if self.weights is not None:
            diagonal *= self.weights[rows]
        diagonal += self.base
        if self.unseen is not None:
            diagonal[:, self.unseen[rows]] = 0
        return diagonal

    @np.errstate(divide="ignore", invalid="ignore")
    def singles(self, batch: Batch) -> tuple[Floats, Flags]:
        """For test sets of one row."""
        z = self.basis.at(batch.rows)
        ordinary = self._residuals(z, batch.rows)
        diagonal = self._diagonal(np.square(z, out=z), batch.rows)
        residuals = deletion.leave_one_out_residuals(ordinary, diagonal[:, None])
        return residuals, diagonal < self.least_trusted

    @cached_property
    def _everywhere(self) -> tuple[Floats, Floats, Floats]:
        """Z, My and the diagonal of M, at all rows."""
        rows = slice(None)
        z = self.basis.at(rows)
        return z, self._residuals(z, rows), self._diagonal(np.square(z), rows)

    @np.errstate(divide="ignore", invalid="ignore")
    def pairs(self, batch: Batch) -> tuple[Floats, Flags]:
        """For a strip of leave-two-out, worked on the rectangle around it."""
        z, ordinary, diagonal = self._everywhere
        start = batch.test[0, 0]
        i = slice(start, batch.test[-1, 0] + 1)
        j = slice(start + 1, self.n)
        m_ij = m_ji = (z.T[i] * self.gain[:, None]) @ z[:, j]
        if self.weights is not None:
            m_ij, m_ji = m_ij * self.weights[j], m_ji * self.weights[i, None]
        m_ii = diagonal[:, i, None]
        m_jj = diagonal[:, None, j]
        determinant = m_ii * m_jj
        determinant -= m_ij * m_ji
        _, height, width = determinant.shape
        determinant[:, range(1, height), range(height - 1)] = 1  # there, i = j
        e_i = ordinary[..., i, None]
        e_j = ordinary[..., None, j]
        both = np.empty((*ordinary.shape[:2], height, width, 2))
        both[..., 0], both[..., 1] = deletion.leave_two_out_residuals(
            e_i, e_j, *(each[:, None] for each in (m_ij, m_ji, m_jj, determinant))
        )
        wanted = (batch.test[:, 0] - start) * width + (batch.test[:, 1] - start - 1)
        residuals = both.reshape(*ordinary.shape[:2], -1, 2).take(wanted, axis=2)
        doubtful = np.zeros((self.n_models, len(wanted)), dtype=bool)
        if determinant.min() < 2 * self.least_trusted:
            # The least eigenvalue is at least the determinant over the trace.
            small = ~(determinant > self.least_trusted * np.abs(m_ii + m_jj))
            small |= (m_ii < self.least_trusted) | (m_jj < self.least_trusted)
            doubtful = small.reshape(self.n_models, -1).take(wanted, axis=-1)
        return residuals.reshape(*ordinary.shape[:2], -1), doubtful

    def sets(self, batch: Batch) -> tuple[Floats, Flags]:
        """For test sets of any size."""
        count, size = batch.test.shape
        rank = self.basis.rank
        solving = self.n_models * min(size, rank) ** 3
        factorising = COST_OF_A_FACTORISATION * self.n * rank**2 + LEAST_COST
        shape = (self.n_models, len(self.fit.target), count * size)
        if batch.learn is not None or solving > factorising:
            return np.zeros(shape), np.ones((self.n_models, count), dtype=bool)
        is_small = size <= rank or not self.base
        solve = self.small_sets if is_small else self.large_sets
        are_many = self.n_models >= MODELS_FOR_A_SERIES and size < rank**2
        residuals, doubtful = (are_many and self.light_sets(batch)) or solve(batch)
        if self.unseen is not None:
            doubtful |= self.unseen[batch.test].any(axis=1)
        return residuals.reshape(shape), doubtful

    def light_sets(self, batch: Batch) -> tuple[Floats, Flags] | None:
        """Sum a series for all the models at once, or None if it would be slow."""
        count, size = batch.test.shape
        z = self.basis.at(batch.rows)
        sets = weighted = np.ascontiguousarray(_by_set(z, count))
        if self.weights is not None:
            weighted = sets * self.weights[batch.test][:, None]
        bound = np.einsum("srt,srt->s", weighted, sets).max()  # the trace of any H_TT
        if not (self.base and 0 < bound < MOST_LEVERAGE):
            return None
        shares = np.repeat(self.fit.shares, len(self.fit.target), axis=0)
        ordinary = _by_set(np.concatenate(self._residuals(z, batch.rows)), count)
        residuals = deletion.leave_set_out_by_series(
            ordinary, lambda term: (term @ weighted.mT * shares) @ sets, bound
        )
        by_model = residuals.swapaxes(0, 1).reshape(self.n_models, -1, count, size)
        return by_model, np.zeros((self.n_models, count), dtype=bool)

    def small_sets(self, batch: Batch) -> tuple[Floats, Flags]:
        """Solve with M_TT itself."""
        count, size = batch.test.shape
        z = self.basis.at(batch.rows)
        sets = _by_set(z, count)
        links = (sets.mT * self.gain[:, None, None]) @ sets
        identity = np.eye(size)
        if self.weights is None:
            m_tt = symmetric = links + self.base * identity
        else:
            root = np.sqrt(self.weights[batch.test])
            m_tt = links * root[:, None] ** 2 + self.base * identity
            symmetric = links * root[:, None] * root[..., None] + self.base * identity
        doubtful = deletion.nearly_singular(symmetric, self.least_trusted)
        m_tt[doubtful] = identity
        ordinary = self._residuals(z, batch.rows)
        by_set = np.moveaxis(ordinary.reshape(self.n_models, -1, count, size), 1, 3)
        residuals = deletion.leave_set_out_residuals(by_set, m_tt)
        return np.moveaxis(residuals, 3, 1), doubtful

    def large_sets(self, batch: Batch) -> tuple[Floats, Flags]:
        """Take each set's products off those of all rows, and solve for its fit.

        By Woodbury's identity, this system has the least eigenvalue of M_TT.
        """
        count, size = batch.test.shape
        source, transform = self.basis.source, self.basis.transform
        y = _by_set(at_rows(self.fit.target, batch.rows), count)
        part = _by_set(source.part(batch.rows).T, count).mT
        weights = None if self.weights is None else self.weights[batch.test]
        gram, cross = source.products(part, y, weights)
        root = np.sqrt(self.fit.shares)[:, None, :, None]
        identity = np.eye(self.basis.rank)
        system = identity - root * (transform.T @ gram @ transform) * root.mT
        doubtful = deletion.nearly_singular(system, self.least_trusted)
        system[doubtful] = identity
        learnt = self.basis.projections.T - transform.T @ cross.mT
        coefficients = transform @ (root * np.linalg.solve(system, root * learnt))
        by_set = coefficients.transpose(1, 0, 3, 2)
        by_set = by_set.reshape(count, len(self.loadings), -1)
        predicted = source.combine(by_set, part).reshape(count, self.n_models, -1, size)
        residuals = np.subtract(y[:, None], predicted, out=predicted)
        return np.moveaxis(residuals, 0, 2), doubtful
