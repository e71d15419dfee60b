"""The command line: `quat-tools`, `python -m quat_tools` and `blender -c quat_tools`."""

import sys
from typing import Any

_commands: list[Any] = []


def run() -> None:
    from .main import main

    sys.exit(main(sys.argv[1:]))


def register() -> None:
    import bpy

    from .main import main

    def command(arguments: list[str]) -> int:
        return main(arguments, blender=bpy.app.binary_path)

    _commands.append(bpy.utils.register_cli_command("quat_tools", command))


def unregister() -> None:
    import bpy

    bpy.utils.unregister_cli_command(_commands.pop())
