"""The columns of a linear model, and their products, a block of rows at a time and without a copy of X."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from .data import CACHED_VALUES, Array, Data, Rows
from .loss import total_loss
from .work import WORTH_THREADS, each


def row_blocks(n: int, width: int) -> list[slice]:
    """Equal runs of rows that stay in the cache, yet are long enough for BLAS and for threads."""
    count = 1 if n * width < WORTH_THREADS else -(-n // max(4 * CACHED_VALUES // width, 512, 2 * width))
    return [slice(n * at // count, n * (at + 1) // count) for at in range(count)]


def _times(left: Array, right: Array) -> Array:
    """left @ right. For a small result ``@`` keeps the interpreter's lock, however long the sums are."""
    if left.ndim == 2:
        return np.asarray(np.dot(left, right))
    return _times(left[0], right[0])[None] if len(left) == 1 else left @ right


@dataclass(frozen=True)
class Columns:
    """X less a centre, after a column of ones if there is an intercept. The centre need not be exact."""

    X: Array
    centre: Array
    intercept: bool
    folds: Sequence[slice] = ()  # runs that cover all the rows, and whose own products will be wanted
    fold_products: dict[int, tuple[Array, Array]] = field(default_factory=dict)  # by first row

    @property
    def width(self) -> int:
        return self.intercept + len(self.centre)

    def part(self, rows: Rows) -> Array:
        """Some rows, shaped (items, columns), with the ones left implicit."""
        part = (
            self.X[rows] if isinstance(rows, slice) or not self.X.flags.c_contiguous else self.X.take(rows, 0)
        )
        return np.asarray(part - self.centre if self.centre.any() else part, dtype=float)

    def block(self, rows: Rows) -> Array:
        """Some rows in full, shaped (columns, items)."""
        part = self.part(rows)
        return np.vstack([np.ones((int(self.intercept), len(part))), part.T])

    def times(self, coefficients: Array, part: Array) -> Array:
        """Linear combinations of the columns, one for each row of ``coefficients``."""
        values: Array = coefficients[..., self.intercept :] @ part.mT
        if self.intercept:
            values += coefficients[..., :1]
        return values

    def products(self, part: Array, y: Array, weights: Array | None) -> tuple[Array, Array]:
        """The weighted products of the columns with themselves, and of each response with the columns."""
        left, scaled = np.concatenate([np.ones_like(y[..., :1, :]), y], axis=-2), part
        if weights is not None:
            left, scaled = left * weights[..., None, :], part * np.sqrt(weights)[..., None]
        sums = np.concatenate([left.sum(axis=-1, keepdims=True), _times(left, part)], axis=-1)
        gram = np.empty((*sums.shape[:-2], sums.shape[-1], sums.shape[-1]))
        gram[..., 1:, 1:] = _times(scaled.mT, scaled)
        gram[..., 0, :] = gram[..., 0] = sums[..., 0, :]
        first = 1 - self.intercept
        return gram[..., first:, first:], sums[..., 1:, first:]

    def all_products(self, data: Data, y_centre: Array) -> tuple[Array, ...]:
        """:meth:`products` over all rows, and each response's sum of squares."""

        @np.errstate(over="ignore", invalid="ignore")  # a Gram matrix that overflows fails its guard
        def of_block(rows: slice) -> tuple[Array, ...]:
            y, weights = data.y[:, rows] - y_centre[:, None], data.weights_at(rows)
            products = self.products(self.part(rows), y, weights)
            if self.folds:
                self.fold_products[rows.start] = products
            return *products, total_loss(y, "squared", weights)

        parts = each(of_block, self.folds or row_blocks(data.n, self.width), data.n * self.width)
        return reduce(lambda total, part: tuple(map(np.add, total, part)), parts)
