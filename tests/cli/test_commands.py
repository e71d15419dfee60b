import json
import os
import subprocess

import bpy
import pytest

from quat_tools.cli import pool
from tests.cli.running import COMMAND, ENVIRONMENT, save
from tests.support.scenes import kinds, new_object, real_file, thing, turns, yaws


def test_the_demo(command, tmp_path):
    done = command("demo", "--output", "demo")
    assert done.returncode == 0
    assert ["Compass", "360°", "40°"] in [line.split() for line in done.stdout.splitlines()]
    assert command("check", "demo/demo_fixed.blend").returncode == 0
    assert command("demo", "--output", "demo").returncode == 2
    assert command("demo", "--output", "new/../demo").returncode == 2


def test_check_gives_one_json_document(command, flipped):
    done = command("check", "--json", flipped)
    (file,) = json.loads(done.stdout)["files"]
    assert (done.returncode, done.stderr, file["path"], file["error"]) == (
        1,
        "",
        str(flipped),
        None,
    )
    expected = {
        "kind": "sign_flip",
        "severity": "error",
        "action": "Action",
        "target": "Thing",
        "frames": [1, 11],
        "degrees": 292,
    }
    assert expected.items() <= file["findings"][0].items()


def test_the_knight(command):
    done = command("check", real_file("quaternius_knight.blend"))
    assert (done.returncode, done.stdout.count("sign_flip")) == (1, 4)


def test_unreadable_files_get_one_line_each_and_the_rest_go_on(command, flipped, tmp_path):
    packed = save(tmp_path / "packed.blend", compress=True).read_bytes()
    (tmp_path / "empty").mkdir()
    for name, data in {
        "cut.blend": flipped.read_bytes()[:9000],
        "cut2.blend": packed[:9000],
        "zero.blend": b"",
        "text.blend": b"hello there",
        "walk.abc": b"Kaydara",
    }.items():
        (tmp_path / name).write_bytes(data)
    causes = {
        "gone.blend": "no such file",
        "cut.blend": "cut off",
        "cut2.blend": "cut off",
        "zero.blend": "cut off",
        "text.blend": "not a Blender file",
        "walk.abc": "import it in Blender",
        "empty": "no .blend, .bvh, .fbx, .glb or .gltf files",
    }
    done = command("check", *causes, flipped, "--jobs", 2)
    assert (done.returncode, "turns 292°" in done.stdout) == (2, True)
    for line, (name, cause) in zip(done.stderr.splitlines(), causes.items(), strict=True):
        assert line.startswith(f"{name}: ")
        assert cause in line


def test_a_crash_is_reported_and_the_next_file_gets_a_new_worker(flipped, tmp_path):
    # Reading a named pipe waits for ever, which holds the worker until it is killed.
    os.mkfifo(tmp_path / "stuck.blend")
    process = subprocess.Popen(
        [*COMMAND, "check", "--json", tmp_path / "stuck.blend", flipped],
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
    )
    with (tmp_path / "stuck.blend").open("wb"):
        subprocess.run(["pkill", "-SEGV", "-P", str(process.pid)], check=True)
        files = json.loads(process.communicate(timeout=60)[0])["files"]
    assert ("crashed" in files[0]["error"], len(files[1]["findings"]), process.returncode) == (
        True,
        2,
        2,
    )


def test_a_terminal_gets_a_progress_bar(flipped, tmp_path):
    save(tmp_path / "shots" / "second.blend")
    screen, terminal = os.openpty()
    subprocess.run(
        [*COMMAND, "check", flipped.parent],
        env=ENVIRONMENT,
        stderr=terminal,
        stdout=subprocess.DEVNULL,
    )
    assert b"1/2 files" in os.read(screen, 4096)
    os.close(screen), os.close(terminal)


def test_fix_leaves_its_input_and_keeps_relative_links(command, flipped, tmp_path):
    image = bpy.data.images.new("Skin", 1, 1)
    image.source, image.filepath, image.use_fake_user = "FILE", "//maps/skin.png", True
    original = save(flipped).read_bytes()
    done = command("fix", flipped, "--output", "a/b/fixed.blend")
    assert (done.returncode, flipped.read_bytes()) == (0, original)
    assert f"Blender {bpy.app.version_string}" in done.stdout
    assert "--wide-turns" in done.stdout
    assert [path.name for path in (tmp_path / "a" / "b").iterdir()] == ["fixed.blend"]
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a/b/fixed.blend"))
    assert (kinds(), bpy.data.images["Skin"].filepath) == (
        ["wide_turn"],
        "//../../shots/maps/skin.png",
    )


def test_errors_that_are_left_give_exit_1(command, tmp_path):
    thing(turns(0, 300))[1][0].lock = True
    done = command("fix", save(tmp_path / "locked.blend"), "--dry-run")
    assert (done.returncode, "locked" in done.stdout, len(list(tmp_path.iterdir()))) == (1, True, 1)


def test_folders_keep_their_shape(command, flipped, tmp_path):
    save(tmp_path / "shots" / "act 2" / "flipped.blend")
    for _ in range(2):
        done = command(
            "rebuild", "shots", "--output", "shots/out", "--timing", "smooth", "--jobs", 2
        )
        assert (done.returncode, done.stdout.count("Rebuilt 1 track")) == (0, 2)
    assert (tmp_path / "shots/out/act 2/flipped.blend").exists()


@pytest.mark.parametrize(
    ("version", "name", "cause"), [(b"909", "fix", "newer"), (b"249", "check", "4.5 first")]
)
def test_files_from_too_new_or_too_old_a_blender(command, tmp_path, version, name, cause):
    if name == "check" and bpy.app.version < (5, 0):
        pytest.skip("this Blender still converts old animation")
    source = real_file("quaternius_bat.blend") if name == "check" else save(tmp_path / "new.blend")
    data = source.read_bytes()
    at = 14 if data[7:9] == b"17" else 9
    (tmp_path / "other.blend").write_bytes(data[:at] + version + data[at + 3 :])
    done = command(name, "other.blend", *["--dry-run"] * (name == "fix"))
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_scripts_stay_off_and_names_stay_text(command, tmp_path):
    name = "\x1b[2J\n" + pool.MARK.decode() + "{0}é"
    thing(turns(0, 300), name=name)
    script = bpy.data.texts.new("startup.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w')")
    script.use_module = True
    new_object().driver_add(
        "location", 0
    ).driver.expression = f"open({str(tmp_path / 'ran')!r}, 'w')"
    path = save(tmp_path / "odd.blend")
    assert "\\x1b[2J\\nquat-tools-answer:{0}é" in command("check", path).stdout
    assert (
        json.loads(command("check", "--json", path).stdout)["files"][0]["findings"][0]["target"]
        == name
    )
    assert not (tmp_path / "ran").exists()


def test_compare(command, tmp_path):
    thing(yaws(170, -170), "XYZ")
    path = save(tmp_path / "wrap.blend")
    (track,) = json.loads(command("compare", "--json", path).stdout)["files"][0]["tracks"]
    names = ("played_degrees", "slerp_degrees", "euler_degrees", "max_deviation_degrees")
    assert [track[name] for name in names] == pytest.approx([340, 20, 340, 180], abs=0.01)
    assert ["slerp", "20.0", "2.0", "2.0", "0.0"] in [
        line.split() for line in command("compare", path).stdout.splitlines()
    ]
