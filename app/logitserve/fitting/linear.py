"""Solving with a positive definite matrix whose rows may differ greatly in scale."""

import numpy as np

from logitserve.model.numerics import Floats


def inverse_root(matrix: Floats) -> Floats:
    """R such that R R' is the inverse. A singular matrix is nudged until it has one."""
    scale = 1 / np.sqrt(np.maximum(matrix.diagonal(), 1e-300))
    unit = matrix * scale * scale[:, None]
    for nudge in (0.0, 1e-14, 1e-11, 1e-8, 1e-4, 1.0):
        try:
            lower = np.linalg.cholesky(unit + nudge * np.eye(len(unit)) if nudge else unit)
        except np.linalg.LinAlgError:
            continue
        return np.asarray(_invert_lower(lower.astype(float, copy=False)).T * scale[:, None], float)
    return np.diag(scale)


def inverse(matrix: Floats) -> Floats:
    root = inverse_root(matrix)
    return root @ root.T


def _invert_lower(lower: Floats) -> Floats:
    """By halves: numpy has no triangular inverse, and its general one does six times the work."""
    half = len(lower) // 2
    if half < 32:
        return np.linalg.inv(lower).astype(float, copy=False)
    result = np.zeros_like(lower)
    result[:half, :half] = top = _invert_lower(lower[:half, :half])
    result[half:, half:] = bottom = _invert_lower(lower[half:, half:])
    result[half:, :half] = -bottom @ lower[half:, :half] @ top
    return result
