"""Solve a symmetric system with five diagonals, in linear time and with no loop over its rows."""

import numpy as np

from ...core.arrays import Array


def solve_pentadiagonal(main: Array, first: Array, second: Array, right: Array) -> Array:
    """The solutions ``(systems, n)`` for right-hand sides of that shape.

    The matrix is positive definite, with `main`, `first` and `second` as its diagonals of
    n, n - 1 and n - 2 numbers. Taken two rows at a time, it is tridiagonal in 2×2 blocks.
    """
    count = len(main)
    blocks = (count + 1) // 2
    bands: Array = np.zeros((3, 2 * blocks))
    bands[0, -1] = 1
    bands[0, :count], bands[1, : count - 1], bands[2, : count - 2] = main, first, second
    even, odd = bands[:, 0::2], bands[:, 1::2]
    diagonal = np.array([[even[0], even[1]], [even[1], odd[0]]])
    upper = np.array([[even[2], np.zeros(blocks)], [odd[1], odd[2]]])
    sides: Array = np.zeros((2, len(right), blocks))
    sides[0], sides[1, :, : count // 2] = right[:, 0::2], right[:, 1::2]
    solution = _cyclic_reduction(diagonal, upper[..., :-1], sides)
    result: Array = np.empty(right.shape)
    result[:, 0::2], result[:, 1::2] = solution[0], solution[1, :, : count // 2]
    return result


def _cyclic_reduction(diagonal: Array, upper: Array, sides: Array) -> Array:
    """Eliminate the odd blocks, solve for the even ones, and substitute back.

    All are ``(2, columns, blocks)``. `upper` ties each block to the next, and is one shorter.
    """
    if diagonal.shape[-1] == 1:
        return _product(_inverse(diagonal), sides)
    inverse = _inverse(diagonal[..., 1::2])
    from_before, to_next = upper[..., 0::2].copy(), upper[..., 1::2].copy()
    odd, followed = from_before.shape[-1], to_next.shape[-1]
    # Each odd block is `odd_solution`, less these multiples of the even blocks beside it.
    odd_solution = _product(inverse, sides[..., 1::2].copy())
    of_before = _product(inverse, from_before.swapaxes(0, 1))
    of_next = _product(inverse[..., :followed], to_next)

    diagonal, even_sides = diagonal[..., 0::2].copy(), sides[..., 0::2].copy()
    diagonal[..., :odd] -= _product(from_before, of_before)
    diagonal[..., 1:] -= _product(to_next.swapaxes(0, 1), of_next)
    even_sides[..., :odd] -= _product(from_before, odd_solution)
    even_sides[..., 1:] -= _product(to_next.swapaxes(0, 1), odd_solution[..., :followed])
    even = _cyclic_reduction(diagonal, -_product(from_before[..., :followed], of_next), even_sides)

    odd_solution -= _product(of_before, even[..., :odd])
    odd_solution[..., :followed] -= _product(of_next, even[..., 1:])
    result: Array = np.empty(sides.shape)
    result[..., 0::2], result[..., 1::2] = even, odd_solution
    return result


def _product(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("ijn,jkn->ikn", a, b))


def _inverse(blocks: Array) -> Array:
    (a, b), (c, d) = blocks
    return np.asarray(np.array([[d, -b], [-c, a]]) / (a * d - b * c))
