"""Files that link other files."""

from pathlib import Path

import bpy
import pytest

from quat_tools.blender import compat
from tests.cli.running import contents, documents, link, load, new_file, save
from tests.support.rotations import turn
from tests.support.scenes import kinds, new_object, new_rig, real_file, spaced, thing


def save_clip(path):
    new_file()
    thing(spaced([turn(0), -turn(68)]))
    return save(path)


def save_player(path, clip, relative=True):
    """An object named after the file, which plays the linked clip."""
    new_file()
    save(path)
    action = link(clip, "actions", "Action", relative)
    animation = new_object(path.stem).animation_data_create()
    compat.assign(animation, action, compat.channelbags(action)[0].slot)
    return save(path)


def save_set(path, *libraries):
    """Links the object of each file, or of the file that is open if that is `path`."""
    if bpy.data.filepath != str(path):
        new_file()
        save(path)
    for library in libraries:
        bpy.context.scene.collection.objects.link(link(library, "objects", library.stem))
    return save(path)


def linked_by(path, root):
    load(path)
    paths = (Path(bpy.path.abspath(each.filepath)).resolve() for each in bpy.data.libraries)
    return sorted(each.relative_to(root).as_posix() for each in paths)


@pytest.fixture
def posed(tmp_path, empty_file):
    """A shot that poses a bone of an overridden rig, and the rig's library."""
    character = bpy.data.collections.new("Character")
    character.objects.link(new_rig())
    character.use_fake_user = True
    library = save(tmp_path / "shots/rig.blend")
    new_file()
    linked, scene = link(library, "collections", "Character"), bpy.context.scene
    scene.collection.children.link(linked)
    local = linked.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    local.objects[0].pose.bones["Upper"].location.x = 2
    return save(tmp_path / "shots/posed.blend"), library


def rename(library, find):
    load(library)
    find().name = "Renamed"
    save(library)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (Path.unlink, "is missing"),
        (lambda library: library.write_text("notes"), "cannot be read"),
        (lambda library: rename(library, lambda: bpy.data.objects["Rig"]), 'lacks "Rig"'),
        (
            lambda library: rename(library, lambda: bpy.data.armatures[0].bones["Upper"]),
            'lacks bone "Upper"',
        ),
    ],
)
def test_a_missing_link_is_a_refusal_and_a_warning(command, posed, tmp_path, damage, cause):
    shot, library = posed
    damage(library)
    new_file()
    done = command("fix", shot, "--output", "out/")
    assert (done.returncode, f"{library} {cause}" in done.stderr) == (2, True), done.stderr
    assert contents(tmp_path / "out") == {}
    done = command("check", shot, "--json")
    assert (done.returncode, f"{library} {cause}" in documents(done)[str(shot)]["warning"]) == (
        0,
        True,
    )


def test_a_missing_indirect_library(command, tmp_path):
    clip = save_clip(tmp_path / "clips/clip.blend")
    shot = save_set(tmp_path / "shot.blend", save_player(tmp_path / "a/b/actor.blend", clip))
    clip.unlink()
    done = command("rebuild", shot, "--output", "out.blend")
    assert (done.returncode, f"{clip} is missing" in done.stderr) == (2, True)


def test_a_real_file_without_its_rig(command):
    assert "rig-fox.blend is missing" in command("check", real_file("m2m_fox_fall.blend")).stderr


def test_overrides_survive_the_move_to_a_fixed_library(command, posed, tmp_path):
    done = command("fix", "shots", "--output", "out")
    assert (done.returncode, done.stderr) == (0, "")
    assert linked_by(tmp_path / "out/posed.blend", tmp_path) == ["out/rig.blend"]
    assert bpy.data.objects["Rig", None].pose.bones["Upper"].location.x == 2


def test_a_packed_library_needs_no_file(command, tmp_path):
    clip = save_clip(tmp_path / "clip.blend")
    shot = save_player(tmp_path / "shot.blend", clip)
    bpy.ops.file.pack_libraries()
    save(shot)
    clip.unlink()
    assert command("fix", shot, "--output", "out.blend").stderr == ""


def test_no_output_replaces_a_linked_library(command, flipped, tmp_path):
    # It is in the way of the first input, and only the last one links it, through another.
    clip = save_clip(tmp_path / "out/flipped.blend")
    actor = save_player(tmp_path / "actor.blend", clip)
    shot = save_set(tmp_path / "shots/last.blend", actor)
    before = clip.read_bytes()
    for source, output in (("shots", "out"), (shot, actor), (shot, clip)):
        done = command("fix", source, "--output", output)
        assert (done.returncode, "last.blend links" in done.stderr) == (2, True)
    assert (clip.read_bytes(), list(contents(clip.parent))) == (before, [clip.name, shot.name])


@pytest.fixture
def production(tmp_path, empty_file):
    """The names sort each file before its libraries."""
    clip = save_clip(tmp_path / "shots/z/clip.blend")
    actor = save_player(tmp_path / "shots/cast/actor.blend", clip)
    save_player(tmp_path / "shots/absolute.blend", clip, relative=False)
    save_set(tmp_path / "shots/a_set.blend", actor)
    return tmp_path / "shots"


@pytest.mark.parametrize("jobs", [1, 2])
def test_shots_link_the_fixed_libraries(command, production, tmp_path, jobs):
    before = contents(production)
    done = command("fix", "shots", "--output", "out/v2", "--jobs", jobs, "--json")
    assert (done.returncode, done.stderr, contents(production)) == (0, "", before)
    assert list(documents(done)) == [f"shots/{name}" for name in before]
    assert list(contents(tmp_path / "out/v2")) == list(before)
    assert linked_by(tmp_path / "out/v2/absolute.blend", tmp_path) == ["out/v2/z/clip.blend"]
    assert not bpy.data.libraries[0].filepath.startswith("//")
    moved = (tmp_path / "out/v2").rename(tmp_path / "moved")
    assert linked_by(moved / "a_set.blend", moved) == ["cast/actor.blend", "z/clip.blend"]
    assert kinds() == []


def test_a_dry_run_reports_what_a_real_one_does(command, production, tmp_path):
    (tmp_path / "temporary").mkdir()
    before = contents(tmp_path)
    dry = command("fix", "shots", "--dry-run", "--json", TMPDIR=str(tmp_path / "temporary"))
    assert (dry.returncode, contents(tmp_path)) == (0, before)
    real = documents(command("fix", "shots", "--output", "out", "--json"))
    assert documents(dry) == {path: file | {"output": None} for path, file in real.items()}


def test_a_library_that_fails_stays_linked_as_it_was(command, production, tmp_path):
    (tmp_path / "out/z").mkdir(parents=True)
    (tmp_path / "out/z/clip.blend").write_text("notes")
    done = command("fix", "shots", "--output", "out", "--json")
    shot = documents(done)["shots/a_set.blend"]
    assert (done.returncode, "original shots/z/clip.blend" in shot["warning"]) == (2, True)
    assert [finding["kind"] for finding in shot["findings"]] == ["sign_flip"]
    assert linked_by(tmp_path / "out/a_set.blend", tmp_path) == [
        "out/cast/actor.blend",
        "shots/z/clip.blend",
    ]


def test_a_library_is_never_linked_twice(command, tmp_path):
    clip = save_clip(tmp_path / "shots/clip.blend")
    outsider = save_player(tmp_path / "outsider.blend", clip)
    save_set(save_player(tmp_path / "shots/shot.blend", clip), outsider)
    done = command("fix", "shots", "--output", "out")
    assert (done.returncode, "original shots/clip.blend" in done.stderr) == (1, True)
    assert linked_by(tmp_path / "out/shot.blend", tmp_path) == [
        "outsider.blend",
        "shots/clip.blend",
    ]


def test_files_that_link_each_other(command, tmp_path):
    clip = save_clip(tmp_path / "shots/clip.blend")
    new_file()
    new_object("prop")
    prop = save(tmp_path / "shots/prop.blend")
    load(clip)
    save_set(clip, prop)
    load(prop)
    bpy.context.scene.collection.objects.link(link(clip, "objects", "Thing"))
    save(prop)
    done = command("fix", "shots", "--output", "out")
    assert done.stderr.count("still links the original") == 2
    assert linked_by(tmp_path / "out/prop.blend", tmp_path) == ["shots/clip.blend"]
