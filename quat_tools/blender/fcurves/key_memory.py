"""A curve's keys as Blender holds them, to tell at once whether anything about them has changed.

Blender says which action was edited, but not which curve. Reading every field of every curve
through `foreach_get` would take ten times as long as comparing this memory does.
"""

import ctypes

from bpy.types import FCurve


def key_memory(fcurve: FCurve) -> "ctypes.Array[ctypes.c_char] | bytes":
    """A view of the keys' bytes. Copy or compare it at once: the next edit may free it.

    The keys are one C array, so their addresses give its size, whatever a key's layout is.
    """
    keys = fcurve.keyframe_points
    count = len(keys)
    if count < 2:
        return repr([key.co[:] for key in keys]).encode()
    first = keys[0].as_pointer()
    key_size = keys[1].as_pointer() - first
    return (ctypes.c_char * (key_size * count)).from_address(first)
