import json

import bpy
import pytest

from quat_tools.blender import compat
from tests.cli.running import save
from tests.support import flipping
from tests.support.examples import FLIP
from tests.support.layouts import settled
from tests.support.scenes import thing


def test_check_plays_by_default_and_keys_only_says_that_it_did_not(command, tmp_path):
    flipping.ik_pole()
    path = save(tmp_path / "knee.blend")
    done = command("check", "--json", path)
    (file,) = json.loads(done.stdout)["files"]
    assert (done.returncode, file["played"]) == (1, True)
    assert file["findings"] == [
        {
            "kind": "pose_flip",
            "severity": "error",
            "action": "Action",
            "slot": "Foot" if compat.HAS_SLOTS else "",
            "target": "Thigh",
            "frames": [25, 26],
            "degrees": pytest.approx(180, abs=0.5),
            "on_whole_frames": True,
            "text": "Thigh flips 180° at 25: Foot passes the line to the IK's pole target. "
            "Move Pole, or Foot.",
            "cause": {"type": "IK", "name": "IK", "owner": "Shin"},
            "controls": ["Foot"],
        }
    ]
    assert "pose_flip      Action › Thigh flips 180° at 25" in command("check", path).stdout
    done = command("check", "--keys-only", path)
    assert (done.returncode, done.stdout) == (0, f"{path}: the keys are clean\n")


def test_a_rig_saved_in_edit_mode_is_played(command, tmp_path):
    bpy.context.view_layer.objects.active = flipping.ik_pole().subject.id_data
    bpy.ops.object.mode_set(mode="EDIT")
    assert "Thigh flips" in command("check", save(tmp_path / "knee.blend")).stdout


def test_drivers_that_need_scripts_are_named_and_not_run(command, tmp_path):
    driver = flipping.gear().subject.animation_data.drivers[0].driver
    driver.expression = f"open({str(tmp_path / 'ran')!r}, 'w').write('') + angle"
    driver.is_valid = True
    path = save(tmp_path / "gear.blend")
    (tmp_path / "ran").unlink(missing_ok=True)
    done = command("check", "--json", path)
    (file,) = json.loads(done.stdout)["files"]
    assert "1 driver on Big could not run because scripts are off" in file["warning"]
    assert (done.returncode, file["played"], (tmp_path / "ran").exists()) == (0, False, False)


def test_fix_says_when_it_brings_on_a_flip(command, tmp_path):
    twist, hand = flipping.pair()
    flipping.constrain(twist, "COPY_ROTATION", hand, influence=0.5)
    flipping.twisting(hand, -115, 115)
    done = command("fix", save(tmp_path / "wrist.blend"), "--dry-run")
    assert "brings on 1 flip in the played pose: Twist flips" in done.stdout


def test_check_and_fix_honour_what_was_ignored_in_the_sidebar(command, said, tmp_path):
    flipping.ik_pole()
    thing(FLIP)
    said("check_playback", scope="SCENE")
    for _ in range(2):
        settled("Findings").click("Ignore")
    path = save(tmp_path / "shot.blend")
    done = command("check", "--show-ignored", path)
    heading, *lines = done.stdout.splitlines()
    assert (done.returncode, heading) == (0, f"{path}: 2 ignored")
    assert [line.split()[:2] for line in lines] == [
        ["ignored", "pose_flip"],
        ["ignored", "sign_flip"],
    ]
    assert "Nothing to fix" in command("fix", path, "--output", tmp_path / "out.blend").stdout
    (file,) = json.loads(command("check", "--json", tmp_path / "out.blend").stdout)["files"]
    assert (file["findings"], len(file["ignored"])) == ([], 2)
