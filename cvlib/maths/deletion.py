"""The deletion formula: with M = I − H, the residuals of a held-out set T are (M_TT)⁻¹ (My)_T.

It is arranged for single items, for all pairs, and for sets of any size. Where M_TT is too near singular to
trust, that split is refitted.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from .columns import row_blocks
from .data import CACHED_VALUES, Array, Data, Rows
from .designs import Batch, Design, Piece, Plan, as_run, complement
from .factorisation import EPS
from .linear import Family
from .loss import total_loss
from .work import each

MOST_PAIRS = 10**11


def _by_set(values: Array, count: int) -> Array:
    """From (columns, all items) to (sets, columns, the set's items)."""
    return values.reshape(len(values), count, values.shape[1] // count).transpose(1, 0, 2)


def _series(times_hat: Callable[[Array], Array], errors: Array, bound: float) -> Array:
    """e + He + H²e + …, to rounding error, where no eigenvalue of H exceeds the bound."""
    term, total = errors.copy(), errors.copy()
    for _ in range(int(np.log(EPS) / np.log(bound))):
        term = times_hat(term)
        total += term
    return total


class Deletion:
    """Held-out residuals of a family on one data set. M is stored as base · I + Zᵀ diag(gain) Z W."""

    def __init__(self, family: Family, data: Data, folds: Sequence[slice] = ()) -> None:
        self.family, self.data = family, family.narrowed(data)
        self.basis, self.kept, left = family.fit(self.data, folds)
        self.n_models, self.rank = self.kept.shape
        if self.rank == data.n and family.alphas.any():
            # Z spans everything, so M needs no subtraction. Its scale cancels in the formula.
            self.base, self.gain = 0.0, left / np.maximum(left.max(axis=1, keepdims=True), 1e-300)
        else:
            self.base, self.gain = 1.0, -self.kept
        self.least_trusted = max(1e-6, 1e7 * EPS * self.basis.inflation)
        self.loadings = np.concatenate(self.gain[:, None] * self.basis.projections)

    def _y(self, rows: Rows) -> Array:
        return self.data.y[:, rows] - self.basis.y_centre[:, None]

    def _unseen(self, rows: Rows) -> Array:
        """Rows of weight zero that lie outside the span of the others, which the basis cannot describe."""
        weights, relations = self.data.weights_at(rows), self.basis.relations
        if weights is None or relations is None or weights.all():
            return np.asarray(False)
        return np.asarray((weights == 0) & relations.broken(self.basis.columns.block(rows)).any(axis=0))

    def _residuals(self, z: Array, rows: Rows) -> Array:
        residuals: Array = (self.loadings @ z).reshape(self.n_models, len(self.data.y), -1)
        if self.base:
            residuals += self._y(rows)
        return residuals

    def _diagonal(self, z_squared: Array, rows: Rows) -> Array:
        diagonal: Array = self.gain @ z_squared
        if self.data.weights is not None:
            diagonal *= self.data.weights[rows]
            diagonal[:, self._unseen(rows)] = -self.base
        diagonal += self.base
        return diagonal

    def _mend(self, residuals: Array, doubtful: Array, tests: Array, undefined: Array) -> None:
        """Refit the doubtful splits in place. Once a model has a NaN, its other doubts are left infinite."""
        residuals.swapaxes(1, 2)[doubtful] = np.inf
        for split in np.flatnonzero(doubtful[~undefined].any(axis=0)):
            if (doubtful[:, split] & ~undefined).any():
                refitted = self._refit(tests[split])[..., : residuals.shape[-1]]
                residuals[:, :, split] = refitted
                undefined |= np.isnan(refitted).any(axis=(1, 2))

    def _refit(self, test: Array) -> Array:
        return self.family.refit(self.data, complement(test[None], self.data.n)[0], test)

    def _singles(self, undefined: Array, rows: slice) -> Piece:
        """Leave-one-out: eᵢ / Mᵢᵢ."""
        z = self.basis(rows)
        residuals, diagonal = self._residuals(z, rows), self._diagonal(np.square(z, out=z), rows)
        with np.errstate(divide="ignore", invalid="ignore"):
            residuals /= diagonal[:, None]
        if diagonal.min() < self.least_trusted:
            tests = np.arange(rows.start, rows.stop)[:, None]
            self._mend(residuals[..., None], diagonal < self.least_trusted, tests, undefined)
        return Piece(rows, rows, residuals)

    def pair_losses(self, loss: str) -> Array:
        """For each item i, the total loss of leave-one-out on the others: (models, responses, i)."""
        n, weights, everything = self.data.n, self.data.weights, slice(0, self.data.n)
        work = n * n * len(self.loadings)
        if work > MOST_PAIRS:
            raise ValueError(
                f"leaving out all pairs of {n:,} rows needs {work:.1e} residuals, and the limit is "
                f"{MOST_PAIRS:.0e}. Use fewer rows or candidates, or K-fold"
            )
        z = self.basis(everything)
        residuals, diagonal = self._residuals(z, everything), self._diagonal(np.square(z), everything)
        # A row that a model cannot predict stays so when any other row goes too, which saves those refits.
        is_open = np.isnan(self._singles(np.zeros(self.n_models, dtype=bool), everything).residuals[:, 0])
        undefined = is_open.any(axis=1, keepdims=True) & ~is_open
        pivots = np.maximum(diagonal, self.least_trusted / 2)
        scale = np.sqrt((1 if weights is None else weights) / pivots)
        step = max(1, CACHED_VALUES // (n * len(self.loadings)))

        def without(start: int) -> Array:
            out = np.arange(start, min(start + step, n))
            own = (..., np.arange(len(out)), out)
            # Deleting i takes a rank-one step off M and off the residuals; then divide as for one item.
            left = z.T[out] * self.gain[:, None] * scale[:, out, None]
            link = (left.reshape(self.n_models * len(out), -1) @ z).reshape(self.n_models, len(out), n)
            inner = link[:, None] * (residuals[..., out] * scale[:, None, out])[..., None]
            np.subtract(residuals[:, :, None], inner, out=inner)
            np.square(link, out=link)
            remaining = np.subtract(diagonal[:, None], link if weights is None else link * weights, out=link)
            remaining[own], inner[own] = np.inf, 0
            with np.errstate(divide="ignore", invalid="ignore"):
                inner /= remaining[:, None]
            least = self.least_trusted / pivots[:, out]
            for at in np.flatnonzero((remaining.min(axis=-1) < 2 * least).any(axis=0)):
                tests = np.column_stack([np.arange(n), np.full(n, out[at])])
                # The least eigenvalue of a pair's 2 × 2 matrix is about its determinant over its trace.
                doubtful = remaining[:, at] < least[:, at, None] * (pivots + pivots[:, out[at], None])
                self._mend(inner[:, :, at, :, None], doubtful, tests, undefined[:, out[at]])
            return total_loss(inner, loss, weights)

        totals = np.concatenate(list(each(without, range(0, n, step), work / 2)), axis=-1)
        return np.where(np.isinf(totals), np.nan, totals)

    def _singular(self, matrices: Array) -> Array:
        """Which of these symmetric matrices, with eigenvalues in [0, 1], have one too small to trust."""
        doubtful: Array = np.einsum("...ii->...", matrices) - (matrices.shape[-1] - 1) < self.least_trusted
        if doubtful.any():
            doubtful[doubtful] = np.linalg.eigvalsh(matrices[doubtful])[:, 0] < self.least_trusted
        return doubtful

    def _small_sets(self, test: Array) -> tuple[Array, Array]:
        """Solve with M_TT itself."""
        (count, size), rows = test.shape, test.ravel()
        z, identity = self.basis(rows), np.eye(size)
        sets = _by_set(z, count)
        system = symmetric = (sets.mT * self.gain[:, None, None]) @ sets
        if self.data.weights is not None:
            root = np.sqrt(self.data.weights[test])
            symmetric = system * root[:, None] * root[..., None] + self.base * identity
            system = system * root[:, None] ** 2
        system += self.base * identity
        doubtful = self._singular(symmetric)
        system[doubtful] = identity
        residuals = self._residuals(z, rows).reshape(self.n_models, -1, count, size)
        return np.linalg.solve(system, residuals.transpose(0, 2, 3, 1)).transpose(0, 3, 1, 2), doubtful

    def _large_sets(self, test: Array) -> tuple[Array, Array]:
        """By Woodbury's identity, solve instead with a matrix of the size of the basis."""
        (count, size), transform, rows = test.shape, self.basis.transform, as_run(test.ravel())
        source, y = self.basis.source, _by_set(self._y(rows), count)
        part = _by_set(source.part(rows).T, count).mT
        known = source.fold_products.get(test[0, 0]) if count == 1 else None
        gram, cross = known or source.products(part, y, self.data.weights_at(test))
        root, identity = np.sqrt(self.kept)[:, None, :, None], np.eye(self.rank)
        system = identity - root * (transform.T @ gram @ transform) * root.mT
        doubtful = self._singular(system)
        system[doubtful] = identity
        learnt = self.basis.projections.T - transform.T @ cross.mT
        coefficients = transform @ (root * np.linalg.solve(system, root * learnt))
        stacked = coefficients.transpose(1, 0, 3, 2).reshape(count, len(self.loadings), -1)
        predicted = source.times(stacked, part).reshape(count, self.n_models, -1, size)
        return np.subtract(y[:, None], predicted, out=predicted).transpose(1, 2, 0, 3), doubtful

    def _light_sets(self, test: Array) -> Array | None:
        """Where H_TT is small, sum (I − H_TT)⁻¹ as a series, for all the models at once."""
        (count, size), rows = test.shape, test.ravel()
        z = self.basis(rows)
        sets, errors = _by_set(z, count), self._residuals(z, rows).reshape(self.n_models, -1, count, size)
        weighted = sets if self.data.weights is None else sets * self.data.weights[test][:, None]
        bound = np.einsum("srt,srt->s", weighted, sets).max()  # a trace, so no eigenvalue is larger
        if not self.base or not 0 < bound < 0.05:
            return None
        if size <= 8:  # sets go on the last axis if they are small, to keep the inner loops long
            one, other = (np.ascontiguousarray(part.transpose(1, 2, 0)) for part in (sets, weighted))
            hat = np.tensordot(self.kept, one[:, :, None] * other[:, None], 1)
            return _series(partial(np.einsum, "mijs,mkjs->mkis", hat), errors.mT, bound).mT
        kept, stacked = np.repeat(self.kept, len(self.data.y), axis=0), np.concatenate(errors).swapaxes(0, 1)
        total = _series(lambda term: ((term @ weighted.mT) * kept) @ sets, stacked, bound)
        return total.swapaxes(0, 1).reshape(errors.shape)

    def _sets(self, undefined: Array, batch: Batch) -> Piece:
        slots, test, learn = batch
        size, unseen = test.shape[1], self._unseen(test.ravel())
        solves = self.n_models * min(size, self.rank) ** 3
        worth_a_series = self.n_models > 4 and size < 4 * self.rank and not unseen.any()
        if learn is not None:
            residuals = self.family.refit(self.data, learn[0], test[0])
        elif worth_a_series and (summed := self._light_sets(test)) is not None:
            residuals = summed
        elif solves > 20 * self.data.n * self.rank**2 + 1e7:  # one new factorisation costs less
            residuals = np.stack([self._refit(one) for one in test], axis=2)
        else:
            residuals, doubtful = self._small_sets(test) if size <= self.rank else self._large_sets(test)
            if unseen.any():
                doubtful |= unseen.reshape(test.shape).any(axis=1)
            if doubtful.any():
                self._mend(residuals, doubtful, test, undefined)
        return Piece(slots, test.ravel(), residuals.reshape(self.n_models, len(self.data.y), -1))

    def plan(self, design: Design) -> Plan:
        """The way to the residuals of any design."""
        undefined, width = np.zeros(self.n_models, dtype=bool), max(len(self.loadings), self.rank)
        work = design.n_residuals * (width + self.rank**2 / 50)
        if design.p == 1:
            return Plan(partial(self._singles, undefined), row_blocks(self.data.n, width), work)
        batches = design.batches(
            min(4 * CACHED_VALUES // width, 64 * CACHED_VALUES // (self.n_models * width))
        )
        return Plan(partial(self._sets, undefined), batches, 2 * work)
