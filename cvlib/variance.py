"""The supplement's covariances under normal errors. Learning sets have g of the n items, and share c."""

from .maths.variance import alpha, tau, xi

__all__ = ["alpha", "tau", "xi"]
