"""How far edited rotations move the tips of a rig's bones."""

from collections.abc import Mapping

import numpy as np

from ... import core
from ...core.arrays import Array, Quaternions, length
from ..model.skeleton import Joint


def tip_drifts(
    skeleton: Mapping[str, Joint], poses: Mapping[str | None, Quaternions]
) -> dict[str, Array]:
    """Each bone's distance ``(frames,)`` between two plays, by forward kinematics.

    `poses` are ``(2, frames, 4)``, by bone, or under None for the rig itself. Other bones rest.
    """
    placed: dict[str | None, tuple[Array, Array]] = {None: (np.eye(3), np.zeros(3))}
    if None in poses:
        placed[None] = core.to_matrix(poses[None]), np.zeros(3)
    drifts = {}
    for name, joint in skeleton.items():
        axes, head = placed[joint.parent]
        # As one tall matrix, which is many times faster than a product for each frame.
        moved = (axes.reshape(-1, 3) @ joint.rest[:3]).reshape(*axes.shape[:-1], 4)
        axes, head = moved[..., :3], head + moved[..., 3]
        if name in poses:
            axes = axes @ core.to_matrix(poses[name])
        placed[name] = axes, head
        if axes.ndim > 2:
            before, after = head + joint.length * axes[..., 1]
            drifts[name] = length(after - before)
    return drifts
