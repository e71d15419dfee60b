"""Quat Tools: see why a rotation goes wrong, and fix it without damage."""

import atexit
from types import ModuleType

# The other imports are late so that `import quat_tools.core` works without Blender.

_registered = False


def register() -> None:
    global _registered
    import bpy

    from . import blender, cli, ui

    ui.register()
    cli.register()
    _registered = True
    # The wheel can crash at exit with anything left registered. The program is gone by then.
    # `bpy.app.module` tells them apart. 4.2 lacks it, and there only the program has a path.
    if getattr(bpy.app, "module", not bpy.app.binary_path):
        atexit.register(unregister)
        for layer in (blender, cli, ui):
            _keep_alive(layer)


def unregister() -> None:
    global _registered
    # As the wheel shuts down it disables its extensions, which `atexit` has just unregistered.
    if not _registered:
        return
    _registered = False
    from . import cli, ui

    atexit.unregister(unregister)
    cli.unregister()
    ui.unregister()


def _keep_alive(module: ModuleType) -> None:
    """Make the module and its submodules refer to themselves, so that the wheel can shut down.

    The wheel shuts Blender down when the `bpy` module is freed, and crashes if it never is. The
    4.2 wheel leaks the update callbacks of properties, whose globals hold `bpy`. At exit Python
    empties the globals only of modules that are still alive.
    """
    vars(module)["_this_module"] = module
    for name, value in vars(module).items():
        if isinstance(value, ModuleType) and value.__name__ == f"{module.__name__}.{name}":
            _keep_alive(value)
