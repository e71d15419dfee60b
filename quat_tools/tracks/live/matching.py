"""Which recorded key each key of a curve was before an edit. Keys have no identity of their own."""

from collections.abc import Callable

import numpy as np

from ...core.arrays import Array, Indices, Mask
from ..model.curve import HANDLE_TYPES, SAME_FRAME
from ..model.record import KeySet

NEW = -1
# Moving keys in the Graph Editor converts their values to degrees and back, which rounds them.
_ROUNDING = 1e-6


def same_values(first: Array, second: Array) -> Mask:
    return np.asarray(np.abs(first - second) <= _ROUNDING * (1 + np.abs(first)))


def same_frames(first: Array, second: Array) -> Mask:
    return np.asarray(np.abs(first - second) <= SAME_FRAME)


def match_keys(old: KeySet, new: KeySet) -> tuple[Indices, Indices]:
    """For each new key the old one that it is, and the old one that it is or was copied from.

    Both are `NEW` where there is none. The keys of each set are in order of time.
    """
    (old_times, old_values), (new_times, new_values) = old["co"].T, new["co"].T
    old_settings, new_settings = _settings(old), _settings(new)
    is_alike = np.array_equal(old_settings, new_settings)
    if is_alike and (
        same_frames(old_times, new_times).all() or same_values(old_values, new_values).all()
    ):
        return np.arange(len(new_times)), np.arange(len(new_times))

    # From here on, each array has the old keys and then the new ones.
    count = len(old_times)
    settings = np.append(old_settings, new_settings)
    frame = _group_numbers(np.append(old_times, new_times), same_frames)
    value = _group_numbers(np.append(old_values, new_values), same_values)
    content = value * (settings.max() + 1) + settings
    origin = np.full(len(new_times), NEW)
    unmatched = np.ones(len(settings), bool)

    def match_equal(labels: Indices) -> None:
        was, now = np.flatnonzero(unmatched[:count]), np.flatnonzero(unmatched[count:])
        if len(was) and len(now):
            first, second = _equal_pairs(labels[was], labels[count + now])
            origin[now[second]] = was[first]
            unmatched[was[first]] = unmatched[count + now[second]] = False

    match_equal(content * len(settings) + frame)  # untouched
    match_equal(content)  # retimed
    match_equal(frame)  # re-posed
    if np.array_equal(settings[:count][unmatched[:count]], settings[count:][unmatched[count:]]):
        match_equal(settings)  # moved in both time and value

    order = content[:count].argsort()
    nearest = order.take(content[order].searchsorted(content[count:]), mode="clip")
    copy_of = np.where(content[nearest] == content[count:], nearest, NEW)
    return origin, np.where(origin == NEW, copy_of, origin)


def _settings(keys: KeySet) -> Indices:
    """One number for all the settings that a key keeps as it is moved or copied."""
    number = np.zeros(len(keys["co"]), np.int64)
    for name, choices in (("type", 8), ("interpolation", 16), *((n, 8) for n in HANDLE_TYPES)):
        number = number * choices + keys[name]
    return number


def _group_numbers(numbers: Array, same: Callable[[Array, Array], Mask]) -> Indices:
    """Labels that are equal where the numbers count as the same."""
    order = numbers.argsort(kind="stable")
    labels = np.zeros(len(numbers), np.int64)
    labels[order[1:]] = (~same(numbers[order[:-1]], numbers[order[1:]])).cumsum()
    return labels


def _equal_pairs(first: Indices, second: Indices) -> tuple[Indices, Indices]:
    """Places in each at which the labels are equal. A repeated label pairs off in order."""
    first_order, second_order = first.argsort(kind="stable"), second.argsort(kind="stable")
    first, second = first[first_order], second[second_order]
    repeat = np.arange(len(second)) - second.searchsorted(second)
    partner = first.searchsorted(second) + repeat
    paired = partner < first.searchsorted(second, "right")
    return first_order[partner[paired]], second_order[paired]
