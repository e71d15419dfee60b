"""Make files for the commands, and look at what they leave."""

import json
import os
import sys

import bpy

from tests.support.scenes import ROOT

COMMAND = [sys.executable, "-m", "quat_tools"]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"}


def new_file():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def save(path, compress=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=compress)
    path.with_suffix(".blend1").unlink(missing_ok=True)
    return path


def load(path):
    bpy.ops.wm.open_mainfile(filepath=str(path))


def link(path, kind, name, relative=True):
    with bpy.data.libraries.load(str(path), link=True, relative=relative) as (_, wanted):
        setattr(wanted, kind, [name])
    return getattr(wanted, kind)[0]


def contents(folder):
    """Every file under it, hidden ones included."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def documents(done):
    return {file["path"]: file for file in json.loads(done.stdout)["files"]}
