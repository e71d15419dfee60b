"""The built zip, against the review guidelines of Blender's extensions platform."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest

from tests.cli.running import contents
from tests.support.scenes import ROOT
from tests.window.launch import build_zip

# Searched for in the whole text, because the script that starts a worker is a string.
FORBIDDEN = {
    "changing how modules load": r"\bsys\.(path|modules|meta_path)\b|from sys import|PYTHONPATH"
    r"|addsitedir|spec_from_file_location",
    "a path into the add-on's folder": r"__file__|__path__|__spec__",
    "running text as code": r"(?<![\w.])(exec|eval|compile|__import__)\(|\b(pickle|marshal)\b",
    "starting a thread": r"\b(Thread|Timer)\(|(import|from) (concurrent|queue|_thread|asyncio)\b",
    "the network": r"(import|from) (socket|ssl|http|urllib|requests|webbrowser)\b",
    "installing packages": r"\b(pip|ensurepip)\b",
    "changing other add-ons": r"addon_utils|addon_(en|dis)able|save_userpref",
    "a legacy add-on's habits": r"bl_info|addons\[__name__\]|\n *(import|from) quat_tools\b",
}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    build_zip(folder)
    return folder / "quat_tools.zip"


@pytest.fixture(scope="module")
def texts(archive):
    with zipfile.ZipFile(archive) as built:
        return {n: built.read(n).decode() for n in built.namelist() if not n.endswith("/")}


@pytest.fixture(scope="module")
def sources(texts):
    return {name: text for name, text in texts.items() if name.endswith(".py")}


def test_the_zip_holds_the_source_and_nothing_needless(texts):
    package = {path.relative_to(ROOT).as_posix() for path in (ROOT / "quat_tools").rglob("*.py")}
    assert set(texts) == {*package, "__init__.py", "blender_manifest.toml", "LICENSE", "README.md"}


@pytest.mark.parametrize("breach", FORBIDDEN)
def test_the_source_is_free_of(sources, breach):
    pattern = re.compile(FORBIDDEN[breach])
    assert [(name, found[0]) for name in sources if (found := pattern.search(sources[name]))] == []


def test_the_manifest_asks_for_the_permissions_that_are_used(texts, sources):
    attributes = {
        node.attr
        for text in sources.values()
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Attribute)
    }
    uses = {"clipboard": "clipboard", "files": "save_as_mainfile", "network": "online_access"}
    manifest = tomllib.loads(texts["blender_manifest.toml"])
    assert set(manifest["permissions"]) == {name for name in uses if uses[name] in attributes}


def test_the_licence_is_the_one_that_the_platform_requires(texts):
    assert tomllib.loads(texts["blender_manifest.toml"])["license"] == ["SPDX:GPL-3.0-or-later"]
    assert "GNU GENERAL PUBLIC LICENSE Version 3" in " ".join(texts["LICENSE"].split())


@pytest.mark.parametrize("way", ["zip", "clone"])
def test_it_installs_and_works_in_a_clean_blender(archive, tmp_path, way):
    installed = tmp_path / "extensions/user_default/quat_tools"
    options = f"filepath={str(archive)!r}, repo='user_default', enable_on_install=True"
    enable = f"extensions.package_install_files({options})"
    if way == "clone":
        shutil.copytree(ROOT, installed, ignore=shutil.ignore_patterns(".*", "__pycache__"))
        enable = "preferences.addon_enable(module='bl_ext.user_default.quat_tools')"
    script = f"""import bpy, addon_utils, os
bpy.ops.{enable}
bpy.ops.quat_tools.add_example()
bpy.ops.quat_tools.fix_all()
print("Policy violations:", addon_utils._extensions_warnings_get())
os._exit(0)"""
    environment = {**os.environ, "BLENDER_USER_RESOURCES": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-u", "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert "Fixed 1 sign flip" in done.stdout, done.stderr
    assert "Policy violations: {}" in done.stdout
    if way == "zip":
        written = {name for name in contents(installed) if "__pycache__" not in name}
        assert written <= set(zipfile.ZipFile(archive).namelist())
