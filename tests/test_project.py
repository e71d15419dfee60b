"""Rules about the project as a whole."""

import ast
import doctest
import shutil
import subprocess
import sys
import tomllib
import zipfile

import bpy
import pytest

from quat_tools import core
from quat_tools.tracks.checks.finding import Kind
from tests.support.scenes import ROOT

BLENDER = {"bpy", "mathutils"}
MAY_IMPORT = {
    "core": set(),
    "tracks": {"core"},
    "blender": {"core", "tracks", *BLENDER},
    "ui": {"core", "tracks", "blender", "gpu", "blf", "bpy_extras", *BLENDER},
    "cli": {"core", "tracks", "blender", *BLENDER},
}


def imports(path):
    package = path.relative_to(ROOT / "quat_tools").parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            yield from ((*base, *(node.module or alias.name).split("."))[0] for alias in node.names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_point_one_way(layer):
    used = {name for path in (ROOT / "quat_tools" / layer).rglob("*.py") for name in imports(path)}
    assert used
    assert used - sys.stdlib_module_names - {layer, "numpy"} <= MAY_IMPORT[layer]


def test_the_core_loads_without_blender():
    script = (
        "import sys, quat_tools.core, quat_tools.tracks.repairs; sys.exit('bpy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_the_versions_agree():
    manifest, project = (
        tomllib.loads((ROOT / n).read_text()) for n in ("blender_manifest.toml", "pyproject.toml")
    )
    assert manifest["version"] == project["project"]["version"]
    assert f"## {manifest['version']}" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", ["core.md", "conventions.md"])
def test_the_examples_in_the_docs_run(page):
    result = doctest.testfile(str(ROOT / "docs" / page), module_relative=False, encoding="utf-8")
    assert (result.failed, result.attempted > 3) == (0, True)


def test_the_docs_name_everything_public():
    reference, api = (
        (ROOT / "docs" / n).read_text(encoding="utf-8") for n in ("reference.md", "core.md")
    )
    public = [
        n
        for n in dir(bpy.ops.quat_tools)
        if "INTERNAL" not in getattr(bpy.ops.quat_tools, n).bl_options
    ]
    assert [name for name in (*Kind, *public) if f"`{name}`" not in reference] == []
    assert [name for name in core.__all__ if f"`{name}" not in api] == []


@pytest.mark.parametrize("way", ["zip", "clone"])
def test_it_installs_and_works_in_a_clean_blender(tmp_path, monkeypatch, way):
    monkeypatch.setenv("BLENDER_USER_RESOURCES", str(tmp_path))
    archive = tmp_path / "built.zip"
    subprocess.run(
        [sys.executable, ROOT / "tools" / "build.py", archive], check=True, capture_output=True
    )
    assert not [
        name
        for name in zipfile.ZipFile(archive).namelist()
        if name.startswith(("tests", "docs", "."))
    ]
    options = f"filepath={str(archive)!r}, repo='user_default', enable_on_install=True"
    enable = f"extensions.package_install_files({options})"
    if way == "clone":
        shutil.copytree(
            ROOT,
            tmp_path / "extensions/user_default/quat_tools",
            ignore=shutil.ignore_patterns(".*"),
        )
        enable = "preferences.addon_enable(module='bl_ext.user_default.quat_tools')"
    calls = (enable, "quat_tools.add_example()", "quat_tools.fix_all()")
    script = "\n".join(["import bpy, os", *(f"bpy.ops.{call}" for call in calls), "os._exit(0)"])
    done = subprocess.run(
        [sys.executable, "-u", "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert "Fixed 1 sign flip" in done.stdout, done.stderr
