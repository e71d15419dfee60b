"""Rules about the project as a whole."""

import ast
import doctest
import graphlib
import subprocess
import sys
import tomllib

import bpy
import pytest

from quat_tools import core
from quat_tools.tracks.checks import KINDS, findings_in
from tests.support.arrays import array_track
from tests.support.scenes import ROOT

BLENDER = {"bpy", "mathutils"}
MAY_IMPORT = {
    "core": set(),
    "tracks": {"core"},
    "blender": {"core", "tracks", *BLENDER},
    "ui": {"core", "tracks", "blender", "gpu", "blf", "bpy_extras", *BLENDER},
    "cli": {"core", "tracks", "blender", *BLENDER},
}
# Within these layers, each folder may import only those before it.
FOLDERS = {
    "tracks": [
        "model", "analysis", "editing", "flips", "pops", "fitting", "live", "checks", "repairs",
    ],
    "blender": [
        "compat", "fcurves", "reading", "writing", "playing", "pose_flips", "files", "operations",
    ],
}  # fmt: skip
SOURCE = ROOT / "quat_tools"


def module_name(path):
    return tuple(p for p in path.relative_to(SOURCE).with_suffix("").parts if p != "__init__")


MODULES = {module_name(path): path for path in SOURCE.rglob("*.py")}


def imports(module):
    """As tuples of names, those under `if TYPE_CHECKING` and inside functions too."""
    package = MODULES[module].relative_to(SOURCE).parts[:-1]
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            base += tuple(node.module.split(".")) if node.module else ()
            names = ((*base, alias.name) for alias in node.names)
            yield from (name if name in MODULES else base for name in names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_point_one_way(layer):
    used = {name[0] for module in MODULES if module[:1] == (layer,) for name in imports(module)}
    assert used
    assert used - sys.stdlib_module_names - {layer, "numpy"} <= MAY_IMPORT[layer]


@pytest.mark.parametrize("layer", FOLDERS)
def test_imports_point_one_way_between_folders(layer):
    inside = [module for module in MODULES if module[:1] == (layer,) and module[1:]]
    assert {module[1] for module in inside} == set(FOLDERS[layer])
    place = FOLDERS[layer].index
    links = [(module, name) for module in inside for name in imports(module) if name in inside]
    assert links
    assert [(module, name) for module, name in links if place(name[1]) > place(module[1])] == []


def test_no_files_import_each_other():
    graphlib.TopologicalSorter({module: set(imports(module)) for module in MODULES}).prepare()


def test_the_pure_layers_work_without_blender():
    script = """import sys
from quat_tools.tracks.checks import findings_in
from quat_tools.tracks.repairs import fix_all, rebuild
from tests.support.arrays import array_track
(finding,) = findings_in([array_track({1: (1, 0, 0, 0), 9: (-1, 0, 0, 0.1)})])
sys.exit("bpy" in sys.modules or finding.track.action != "Action")"""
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
    kinds = [kind.name for kind in KINDS]
    assert [name for name in (*kinds, *public) if f"`{name}`" not in reference] == []
    assert [name for name in core.__all__ if f"`{name}" not in api] == []


def test_the_check_in_the_architecture_page_works():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    check = {"__name__": "example", "__package__": "quat_tools.tracks.checks"}
    exec(page.split("```python")[1].split("```")[0], check)
    track = array_track({1: (0, 0, 0), 9: (0, 0, 10), 900: (0, 0, 50)}, "XYZ")
    (found,) = findings_in([track], [check["CHECK"]])
    assert (found.start, found.end, round(found.degrees)) == (9, 900, 40)
