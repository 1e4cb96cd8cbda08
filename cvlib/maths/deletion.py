"""The deletion formula: with M = I − H, the residuals of a held-out set T are (M_TT)⁻¹ (My)_T.

It is arranged three ways, for single items, for all pairs and for any sets. Where M_TT is too near singular
to trust, that split is refitted.
"""

from collections.abc import Iterator

import numpy as np

from .data import CACHED_VALUES, Array, Data, Rows
from .designs import Design, Piece, complement
from .factorisation import EPS, row_blocks
from .linear import Family
from .loss import total_loss
from .progress import progress

MOST_PAIRS = 10**11


class Deletion:
    """Held-out residuals of a family on one data set. M is stored as base · I + Zᵀ diag(gain) Z W."""

    def __init__(self, family: Family, data: Data) -> None:
        self.family, self.data = family, family.narrowed(data)
        self.basis, self.kept, left = family.fit(self.data)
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
        return np.asarray((weights == 0) & relations.broken(self.basis.columns(rows)).any(axis=0))

    def _residuals(self, z: Array, rows: Rows) -> Array:
        residuals: Array = (self.loadings @ z).reshape(self.n_models, len(self.data.y), -1)
        if self.base:
            residuals += self._y(rows)
        return residuals

    def _diagonal(self, z: Array, rows: Rows) -> Array:
        diagonal: Array = self.gain @ np.square(z)
        if self.data.weights is not None:
            diagonal *= self.data.weights[rows]
            diagonal[:, self._unseen(rows)] = -self.base
        diagonal += self.base
        return diagonal

    def _mend(self, residuals: Array, doubtful: Array, tests: Array, undefined: Array) -> None:
        """Refit the doubtful splits in place. A model found undefined is not worth another refit."""
        residuals.swapaxes(1, 2)[doubtful] = np.nan
        for split in np.flatnonzero(doubtful[~undefined].any(axis=0)):
            if (doubtful[:, split] & ~undefined).any():
                test = tests[split]
                refitted = self.family.refit(self.data, complement(test[None], self.data.n)[0], test)
                residuals[:, :, split] = refitted[..., : residuals.shape[-1]]
                undefined |= np.isnan(refitted[..., : residuals.shape[-1]]).any(axis=(1, 2))

    def singles(self) -> Iterator[Piece]:
        """Leave-one-out: eᵢ / Mᵢᵢ."""
        undefined = np.zeros(self.n_models, dtype=bool)
        blocks = row_blocks(self.data.n, max(len(self.loadings), self.rank))
        work = self.data.n * (len(self.loadings) + self.rank**2 / 50)
        for rows in progress(blocks, len(blocks), work, "leave-one-out"):
            z = self.basis(rows)
            residuals, diagonal = self._residuals(z, rows), self._diagonal(z, rows)
            with np.errstate(divide="ignore", invalid="ignore"):
                residuals /= diagonal[:, None]
            if diagonal.min() < self.least_trusted:
                tests = np.arange(rows.start, rows.stop)[:, None]
                self._mend(residuals[..., None], diagonal < self.least_trusted, tests, undefined)
            yield Piece(rows, rows, residuals)

    def pair_losses(self, loss: str) -> Array:
        """For each item i, the total loss of leave-one-out on the others: (models, responses, i)."""
        n, weights, everything = self.data.n, self.data.weights, slice(None)
        work = n * n * len(self.loadings)
        if work > MOST_PAIRS:
            raise ValueError(
                f"leaving out all pairs of {n:,} rows needs {work:.1e} residuals, and the limit is "
                f"{MOST_PAIRS:.0e}. Use fewer rows or candidates, or K-fold"
            )
        z = self.basis(everything)
        residuals, diagonal = self._residuals(z, everything), self._diagonal(z, everything)
        # A row that a model cannot predict stays so when any other row goes too, which saves those refits.
        is_open = np.hstack([np.isnan(piece.residuals[:, 0]) for piece in self.singles()])
        is_open &= is_open.cumsum(axis=1) == 1
        undefined = is_open.any(axis=1, keepdims=True) & ~is_open
        pivots = np.maximum(diagonal, self.least_trusted / 2)
        scale = np.sqrt((1 if weights is None else weights) / pivots)
        totals, step = np.empty_like(residuals), max(1, CACHED_VALUES // (n * len(self.loadings)))
        for start in progress(range(0, n, step), -(-n // step), work / 2, "leave-two-out"):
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
            totals[..., out] = total_loss(inner, loss, weights)
        return totals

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
        sets = z.reshape(self.rank, count, size).transpose(1, 0, 2)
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
        (count, size), transform = test.shape, self.basis.transform
        rows: Rows = test.ravel()
        if test[-1, -1] - test[0, 0] == test.size - 1 and (np.diff(test.ravel()) == 1).all():
            rows = slice(test[0, 0], test[-1, -1] + 1)
        block = self.basis.source(rows).reshape(len(transform), count, size).transpose(1, 0, 2)
        y = self._y(rows).reshape(-1, count, size).transpose(1, 0, 2)
        weighted = block if self.data.weights is None else block * self.data.weights[test][:, None]
        root, identity = np.sqrt(self.kept)[:, None, :, None], np.eye(self.rank)
        system = identity - root * (transform.T @ (weighted @ block.mT) @ transform) * root.mT
        doubtful = self._singular(system)
        system[doubtful] = identity
        learnt = self.basis.projections.T - transform.T @ (weighted @ y.mT)
        coefficients = transform @ (root * np.linalg.solve(system, root * learnt))
        stacked = coefficients.transpose(1, 0, 3, 2).reshape(count, self.n_models * y.shape[1], -1)
        predicted = (stacked @ block).reshape(count, self.n_models, -1, size)
        return np.subtract(y[:, None], predicted, out=predicted).transpose(1, 2, 0, 3), doubtful

    def pieces(self, design: Design) -> Iterator[Piece]:
        """The residuals of any design."""
        if design.p == 1:
            yield from self.singles()
            return
        n, undefined = self.data.n, np.zeros(self.n_models, dtype=bool)
        batches = design.batches(4 * CACHED_VALUES // (self.n_models * max(self.rank, len(self.data.y))))
        work = sum(batch.test.size for batch in batches) * self.n_models * (self.rank + 10)
        for slots, test, learn in progress(batches, len(batches), work, "splits"):
            size = test.shape[1]
            if learn is not None:
                residuals = self.family.refit(self.data, learn[0], test[0])
            elif self.n_models * min(size, self.rank) ** 3 > 20 * n * self.rank**2 + 1e7:
                # One new factorisation costs less than a solve for each of so many models.
                refits = [
                    self.family.refit(self.data, *split)
                    for split in zip(complement(test, n), test, strict=True)
                ]
                residuals = np.stack(refits, axis=2)
            else:
                residuals, doubtful = self._small_sets(test) if size <= self.rank else self._large_sets(test)
                if (unseen := self._unseen(test.ravel())).any():
                    doubtful |= unseen.reshape(test.shape).any(axis=1)
                self._mend(residuals, doubtful, test, undefined)
            yield Piece(slots.ravel(), test.ravel(), residuals.reshape(self.n_models, len(self.data.y), -1))
