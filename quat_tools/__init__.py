"""Quat Tools: see why a rotation goes wrong, and fix it without damage."""

import atexit
import sys

# The other imports are late so that `import quat_tools.core` works without Blender.

_registered = False


def register() -> None:
    global _registered
    import bpy

    from . import cli, ui

    ui.register()
    cli.register()
    _registered = True
    # The wheel can crash at exit with anything left registered. The program is gone by then.
    # `bpy.app.module` tells them apart. 4.2 lacks it, and there only the program has a path.
    if getattr(bpy.app, "module", not bpy.app.binary_path):
        atexit.register(unregister)
        _let_the_wheel_shut_down()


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


def _let_the_wheel_shut_down() -> None:
    """The wheel shuts Blender down when the `bpy` module is freed, and crashes if it never is.

    The 4.2 wheel leaks the update callbacks of properties, whose globals hold `bpy`. At exit
    Python empties the globals of modules that are still alive, so each is made to hold itself.
    """
    for name, module in list(sys.modules.items()):
        if name.startswith(f"{__name__}."):
            vars(module)["_this_module"] = module
