"""3×3 matrices that rotate column vectors, indexed ``[row, column]`` as in `mathutils`."""

import numpy as np
from numpy.typing import ArrayLike

from .algebra import normalize
from .arrays import Array, join, split, unit


def to_matrix(q: ArrayLike) -> Array:
    """A ``(..., 3, 3)`` rotation matrix."""
    w, x, y, z = split(normalize(q), 4)
    rows = (
        join(1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        join(2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        join(2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    )
    return np.stack(rows, axis=-2)


def from_matrix(matrix: ArrayLike) -> Array:
    """The rotation of a 3×3 or 4×4 matrix, with w ≥ 0. Scale and mirroring are removed."""
    matrix = np.asarray(matrix, dtype=np.float64)
    if matrix.shape[-2:] not in ((3, 3), (4, 4)):
        raise ValueError(f"expected 3×3 or 4×4 matrices, got shape {matrix.shape}")
    columns = unit(np.swapaxes(matrix[..., :3, :3], -1, -2), np.eye(3))
    columns = columns * np.where(np.linalg.det(columns) < 0, -1, 1)[..., None, None]
    (xx, yx, zx), (xy, yy, zy), (xz, yz, zz) = np.moveaxis(columns, (-2, -1), (0, 1))
    # Each row is the quaternion times one of its components; the largest is the most exact.
    rows = (
        join(1 + xx + yy + zz, zy - yz, xz - zx, yx - xy),
        join(zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx),
        join(xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy),
        join(yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz),
    )
    candidates = np.stack(rows, axis=-2)
    best = np.diagonal(candidates, axis1=-2, axis2=-1).argmax(axis=-1)
    q = normalize(np.take_along_axis(candidates, best[..., None, None], axis=-2)[..., 0, :])
    return np.where(q[..., :1] < 0, -q, q)
