import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.flipping import SHARED_ROWS, shared_scenes
from tests.support.scenes import real_file
from tests.window.launch import build_zip, environment, find_blender, run_scenario, slerp_pixels

SCENARIOS = Path(__file__).with_name("scenarios.py")


def test_clicking_fix_signs_and_undoing(tmp_path):
    run_scenario(tmp_path, SCENARIOS, "fix_and_undo")


def test_the_knight_is_fixed_from_the_panel(tmp_path):
    shutil.copy(real_file("quaternius_knight.blend"), tmp_path)
    run_scenario(tmp_path, SCENARIOS, "knight")


def test_one_click_and_one_undo_switch_the_mode_of_all_bones(tmp_path):
    shutil.copy(real_file("quaternius_knight.blend"), tmp_path)
    run_scenario(tmp_path, SCENARIOS, "wrong_mode")


def test_a_second_window_shows_its_own_scene_or_view_layer(tmp_path):
    run_scenario(tmp_path, SCENARIOS, "second_window")
    assert slerp_pixels(tmp_path / "second_window.xwd").sum() > 50


def test_the_overlay_draws_follows_an_edit_and_goes(tmp_path):
    run_scenario(tmp_path, SCENARIOS, "overlay")

    on, off, before, after, disabled = (
        slerp_pixels(tmp_path / f"{name}.xwd")
        for name in ("on", "off", "before_edit", "after_edit", "disabled")
    )
    assert on.sum() > 300
    assert (before != after).sum() > 200
    assert off.sum() == disabled.sum() == 0


def test_undo_redo_deleting_and_loading_leave_no_error(tmp_path):
    run_scenario(tmp_path, SCENARIOS, "hard_use")


def test_pose_flips_are_listed_and_drawn(tmp_path):
    shutil.copy(shared_scenes(), tmp_path)
    (tmp_path / "rows.json").write_text(json.dumps(SHARED_ROWS))
    run_scenario(tmp_path, SCENARIOS, "pose_flips")
    for name in SHARED_ROWS:
        assert slerp_pixels(tmp_path / f"{name}_listed.xwd").sum() == 0
        assert slerp_pixels(tmp_path / f"{name}.xwd").sum() > 50, name


def test_a_cure_is_one_undo_and_esc_stops_a_long_check(tmp_path):
    shutil.copy(shared_scenes(), tmp_path)
    run_scenario(tmp_path, SCENARIOS, "cure_and_undo")


def test_the_commands_run_in_blender_itself(tmp_path):
    def blender(*arguments):
        command = [find_blender(), "-c", *arguments]
        return subprocess.run(
            command, env=environment(tmp_path), capture_output=True, text=True, timeout=300
        )

    build_zip(tmp_path)
    assert blender("extension", "validate", tmp_path / "quat_tools.zip").returncode == 0
    blender("extension", "install-file", "-r", "user_default", "-e", tmp_path / "quat_tools.zip")
    assert "Fixed 1 sign flip" in blender("quat_tools", "demo", "--output", tmp_path / "in").stdout
    checked = blender("quat_tools", "check", "--json", "--jobs", "2", tmp_path / "in")
    assert checked.returncode == 1
    assert [len(file["findings"]) for file in json.loads(checked.stdout)["files"]] == [4, 1]
    assert (
        blender("quat_tools", "fix", tmp_path / "in", "--output", tmp_path / "out").returncode == 0
    )
    assert blender("quat_tools", "check", tmp_path / "out").returncode == 0
    assert blender("quat_tools", "check", tmp_path / "none.blend").returncode == 2


@pytest.mark.parametrize(
    "name", ["auto_keying", "dope_sheet", "rebuild_redo_panel", "second_window", "key_slider"]
)
def test_a_live_track_follows_blenders_own_tools(tmp_path, name):
    shutil.copy(shared_scenes(), tmp_path)
    run_scenario(tmp_path, SCENARIOS.with_name("live_scenarios.py"), name)


def test_keying_a_whole_live_character_keeps_its_pose(tmp_path):
    shutil.copy(real_file("quaternius_knight.blend"), tmp_path)
    run_scenario(tmp_path, SCENARIOS.with_name("live_scenarios.py"), "knight")


@pytest.mark.parametrize("take", ["cmu_05_06.bvh", "cmu_49_08.fbx", "kinect_sample01.bvh"])
def test_a_raw_take_goes_to_no_pops_and_few_keys(tmp_path, take):
    shutil.copy(real_file(take), tmp_path)
    run_scenario(tmp_path, SCENARIOS.with_name("take_scenarios.py"), take)
