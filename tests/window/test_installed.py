"""`blender -c quat_tools` from a repository of the user's own, beside another add-on."""

import json
import os
import subprocess
import zipfile

import pytest

from tests.cli.running import contents
from tests.window.launch import build_zip, environment, find_blender


def test_workers_start_from_any_repository_and_run_nothing_else(tmp_path):
    if not find_blender():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs BLENDER or blender on PATH")
    repository, log = tmp_path / "the studio's répertoire", tmp_path / "log"
    build_zip(tmp_path)
    zipfile.ZipFile(tmp_path / "quat_tools.zip").extractall(repository / "quat-tools")

    def noting(word):
        return f"with open({str(log)!r}, 'a') as log: print({word!r}, file=log)\n"

    add_ons = tmp_path / "user/scripts/addons"
    add_ons.mkdir(parents=True)
    (add_ons / "other.py").write_text(
        f"bl_info = {{'name': 'Other'}}\n{noting('add-on')}register = unregister = lambda: None"
    )

    def blender(*arguments):
        command = [find_blender(), *arguments]
        return subprocess.run(
            command, env=environment(tmp_path), capture_output=True, text=True, timeout=300
        )

    set_up = f"""import bpy
preferences = bpy.context.preferences
preferences.filepaths.use_scripts_auto_execute = True
preferences.extensions.repos.new(name="S", module="studio", custom_directory={str(repository)!r})
for module in ("other", "bl_ext.studio.quat-tools"):
    bpy.ops.preferences.addon_enable(module=module)
text = bpy.data.texts.new("script.py")
text.write({noting("script")!r})
text.use_module = True
cube = bpy.data.objects["Cube"]
cube.rotation_mode = "QUATERNION"
for frame, w in ((1, 1), (9, -1)):
    cube.rotation_quaternion = (w, 0.1 * (frame > 1), 0, 0)
    cube.keyframe_insert("rotation_quaternion", frame=frame)
bpy.ops.wm.save_as_mainfile(filepath={str(tmp_path / "shot.blend")!r})
bpy.ops.wm.save_userpref()"""
    assert blender("-b", "--python-exit-code", "1", "--python-expr", set_up).returncode == 0
    log.unlink()
    before = contents(tmp_path / "user/config")

    done = blender("-c", "quat_tools", "check", "--json", tmp_path / "shot.blend")
    (file,) = json.loads(done.stdout)["files"]
    assert (file["error"], [f["kind"] for f in file["findings"]]) == (None, ["sign_flip"])
    # Only the user's own Blender has loaded the other add-on.
    assert log.read_text().split() == ["add-on"]
    assert contents(tmp_path / "user/config") == before
