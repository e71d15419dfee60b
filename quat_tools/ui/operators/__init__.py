"""Operators are thin: they gather options, call the `blender` layer, and report."""

from . import cleanup, findings, inspecting, playback, repairs, review

_MODULES = (repairs, cleanup, findings, review, playback, inspecting)
CLASSES = [c for m in _MODULES for name, c in vars(m).items() if name.startswith("QUAT_TOOLS_OT_")]
