"""The entry point that Blender looks for beside the manifest."""

from .quat_tools import register, unregister

__all__ = ["register", "unregister"]
