"""Quat Tools: see why a rotation goes wrong, and fix it without damage."""

# The imports are late so that `import quat_tools.core` works without Blender.


def register() -> None:
    from . import cli, ui

    ui.register()
    cli.register()


def unregister() -> None:
    from . import cli, ui

    cli.unregister()
    ui.unregister()
