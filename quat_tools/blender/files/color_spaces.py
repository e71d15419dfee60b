"""Color settings that Blender resets on opening, because its OpenColorIO config lacks them.

The old names are gone before Python can read them. Their only trace is on Blender's console.
"""

import ctypes
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import bpy

_STDOUT = 1
# The wording changed in 5.0; this matches both.
_RESET = re.compile(
    r'(?:colorspace|view|look|[Dd]isplay) "(?P<name>.+?)"(?: used by [a-z ]+)? not found'
    r"|Unknown scene linear working space '(?P<working_space>.+)'"
)


def _flush_c_streams() -> None:
    ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)


@contextmanager
def console_lines() -> Iterator[list[str]]:
    """The list is filled, as the block ends, with what Blender printed during it."""
    lines: list[str] = []
    with tempfile.TemporaryFile() as capture:
        _flush_c_streams()
        console = os.dup(_STDOUT)
        os.dup2(capture.fileno(), _STDOUT)
        try:
            yield lines
        finally:
            _flush_c_streams()
            os.dup2(console, _STDOUT)
            os.close(console)
            capture.seek(0)
            lines += capture.read().decode(errors="replace").splitlines()


def _matters(line: str) -> bool:
    """False for a reset that loses nothing: of a linked image, or of output settings not in use."""
    if "image colorspace" in line:
        return any(
            image.colorspace_settings is not None and not image.colorspace_settings.name
            for image in bpy.data.images
            if not image.library and image.source != "VIEWER"
        )
    if "scene output" in line:
        return any(s.render.image_settings.color_management == "OVERRIDE" for s in bpy.data.scenes)
    return True


def lost_names(console: list[str]) -> list[str]:
    """Color spaces, displays, views and looks, from what was printed as the file opened."""
    matches = [match for line in set(console) if (match := _RESET.search(line)) and _matters(line)]
    return sorted({match["name"] or match["working_space"] for match in matches})
