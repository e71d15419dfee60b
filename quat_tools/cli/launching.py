"""The command that starts a worker. The worker finds this package as the parent process did."""

import sys
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

_EXTENSIONS_PACKAGE = "bl_ext"
# Not the user's module name for it, which one of the factory repositories may have too.
_REPOSITORY = "quat_tools_worker"
_ADD_REPOSITORY = (
    "import bpy; bpy.context.preferences.extensions.repos.new("
    "name={module!a}, module={module!a}, custom_directory={directory!a}); "
)
# The worker is imported and the add-on is not enabled, so none of its handlers run.
_SERVE = "import importlib; importlib.import_module('.worker', {package!a}).serve()"


def worker_command(blender: str) -> list[str]:
    """`blender` is the program to run; without it the worker uses the `bpy` module."""
    assert __package__
    return _in_blender(blender, __package__) if blender else _in_python(__package__)


def _in_blender(blender: str, package: str) -> list[str]:
    """Factory settings leave out the user's add-ons, and also the repository that holds this one.

    So the worker adds that repository to its preferences, which it never saves.
    """
    import bpy

    script = ""
    if package.startswith(f"{_EXTENSIONS_PACKAGE}."):
        _, module, inside = package.split(".", 2)
        assert bpy.context.preferences
        (repository,) = (r for r in bpy.context.preferences.extensions.repos if r.module == module)
        script = _ADD_REPOSITORY.format(module=_REPOSITORY, directory=repository.directory)
        package = f"{_EXTENSIONS_PACKAGE}.{_REPOSITORY}.{inside}"
    script += _SERVE.format(package=package)
    options = ["--background", "--factory-startup", "--disable-autoexec"]
    return [blender, *options, "--python-expr", script]


def _in_python(package: str) -> list[str]:
    # -P stops imports from the working folder, which may hold anyone's scripts among the shots.
    options = [] if _is_in_working_folder(package.partition(".")[0]) else ["-P"]
    return [sys.executable, *options, "-c", _SERVE.format(package=package)]


def _is_in_working_folder(package: str) -> bool:
    """True for `python -m quat_tools` in a clone, which need not be installed."""
    with suppress(OSError):
        return Path(package).samefile(str(files(package)))
    return False
