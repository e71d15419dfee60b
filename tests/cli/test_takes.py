"""Files that come through an importer, and `clean`."""

import shutil

import bpy
import numpy as np
import pytest

from tests.cli.running import contents, documents, load
from tests.support.rotations import degrees_apart
from tests.support.scenes import all_curves, open_real, played, real_file

TAKES = ["cmu_05_06.bvh", "cmu_49_08.fbx", "khronos_fox.glb", "khronos_box_animated.gltf"]


@pytest.fixture
def takes(tmp_path):
    (folder := tmp_path / "takes" / "day 1").mkdir(parents=True)
    for name in TAKES:
        shutil.copy(real_file(name), folder)
    return folder


def test_every_command_reads_them_in_folders_and_writes_blend_files(command, takes, tmp_path):
    before = contents(takes)
    for name, listed in (("check", "findings"), ("compare", "tracks")):
        files = documents(command(name, "takes", "--json", "--jobs", 2))
        assert [file["error"] for file in files.values()] == [None] * len(TAKES)
        assert files["takes/day 1/cmu_49_08.fbx"][listed]
    assert command("fix", "takes", "--output", "out").returncode == 0
    assert command("rebuild", takes / TAKES[3], "--output", "box.blend").returncode == 0
    assert set(contents(tmp_path / "out")) == {f"day 1/{n.split('.')[0]}.blend" for n in TAKES}
    assert contents(takes) == before

    load(tmp_path / "out" / "day 1" / "cmu_05_06.blend")
    scene = bpy.context.scene
    assert round(scene.render.fps / scene.render.fps_base) == 120
    assert scene.frame_end == bpy.data.actions[0].frame_range[1]


def test_inputs_that_differ_only_in_their_kind_get_an_output_each(command, flipped, tmp_path):
    shutil.copy(real_file(TAKES[3]), flipped.with_suffix(".GLTF"))
    assert command("fix", "shots", "--output", "out").returncode == 0
    assert set(contents(tmp_path / "out")) == {"flipped.blend", "flipped.GLTF.blend"}
    refused = command("fix", flipped, "--output", "out.fbx")
    assert (refused.returncode, "only .blend files" in refused.stderr) == (2, True)


@pytest.mark.parametrize("damage", ["empty", "cut off", "text"])
def test_a_file_that_does_not_import_gets_one_line_and_the_rest_go_on(
    command, takes, flipped, damage
):
    for path in takes.iterdir():
        data = path.read_bytes()
        path.write_bytes({"empty": b"", "cut off": data[: len(data) // 2], "text": b"Hi\n"}[damage])
    done = command("check", "takes", flipped)
    lines = done.stderr.splitlines()
    assert (done.returncode, len(lines)) == (2, len(TAKES)), done.stderr
    for name, line in zip(sorted(TAKES), lines, strict=True):
        assert line.startswith(f"takes/day 1/{name}: it is damaged, or no "), line
    assert "sign_flip" in done.stdout


def keyed_frames():
    return sum(len(c.keyframe_points) for c in all_curves() if "rotation" in c.data_path)


def motion():
    (rig,) = bpy.data.objects
    frames = np.arange(3, bpy.data.actions[0].frame_range[1] + 1)
    return np.array([played(rig.pose.bones[name], frames) for name in ("RightUpLeg", "Head")])


def test_clean_takes_a_raw_take_to_no_pops_and_few_keys(command, tmp_path):
    open_real("cmu_05_06.bvh", "NATIVE")
    raw, keys = motion(), keyed_frames()
    assert degrees_apart(raw[0, :-1], raw[0, 1:]).max() > 90
    counts = []
    for options in ((), ("--tolerance", 2)):
        done = command("clean", real_file("cmu_05_06.bvh"), "--output", "out/", "--json", *options)
        (file,) = documents(done).values()
        assert (done.returncode, "Denoise" in file["summary"]) == (0, False)
        assert {finding["severity"] for finding in file["findings"]} <= {"note"}
        load(tmp_path / "out" / "cmu_05_06.blend")
        leg, head = motion()
        assert degrees_apart(leg[:-1], leg[1:]).max() < 35
        assert degrees_apart(head, raw[1]).max() <= (2 if options else 0.5)
        counts.append(keyed_frames())
    assert counts[1] < counts[0] < keys / 5


def test_clean_denoises_only_if_asked(command):
    def jitter(*options):
        done = command("clean", real_file("kinect_sample01.bvh"), "--dry-run", "--json", *options)
        (file,) = documents(done).values()
        return "Denoised" in file["summary"]

    assert (jitter(), jitter("--denoise")) == (False, True)
