"""What a plain save would lose: unused data, bakes and color settings."""

import shutil
import subprocess
import sys

import bpy
import pytest

from tests.cli.running import ENVIRONMENT, contents, link, load, new_file, save
from tests.support.rotations import turn
from tests.support.scenes import animate, real_file

LAST_FRAME = 6
STUDIO_CONFIG = """ocio_profile_version: 2
roles: {default: Flat, scene_linear: Flat, data: Flat, color_picking: Flat, texture_paint: Flat,
        default_byte: Flat, default_float: Flat, default_sequencer: sRGB}
displays:
  sRGB:
    - !<View> {name: Standard, colorspace: sRGB}
    - !<View> {name: Studio View, colorspace: Studio Log}
colorspaces:
  - !<ColorSpace> {name: Flat, aliases: [Linear Rec.709]}
  - !<ColorSpace> {name: sRGB, from_scene_reference: !<ExponentTransform> {value: 0.45}}
  - !<ColorSpace> {name: Studio Log, from_scene_reference: !<ExponentTransform> {value: 0.3}}
"""


def names():
    return sorted((type(block).__name__, block.name) for block in bpy.data.user_map())


def test_unused_data_of_every_kind_survives(command, tmp_path):
    needs = {
        "objects": [None],
        "node_groups": ["ShaderNodeTree"],
        "lights": ["SUN"],
        "images": [1, 1],
        "curves": ["CURVE"],
        "textures": ["CLOUDS"],
        "lightprobes": ["SPHERE"],
    }
    made = [
        blocks.new("Spare", *needs.get(kind.identifier, ()))
        for kind in bpy.data.bl_rna.properties
        if hasattr(blocks := getattr(bpy.data, kind.identifier), "new")
    ]
    for block in made:
        # Written this once, as the data of an object that was deleted is.
        block.use_fake_user, block.use_extra_user = False, True
    load(save(tmp_path / "spare.blend"))
    before = names()
    assert sum(not block.users for block in bpy.data.user_map()) > 20
    assert command("fix", "spare.blend", "--output", "out.blend").returncode == 0
    load(tmp_path / "out.blend")
    assert names() == before


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="the file is from Blender 4.5")
def test_the_sheep_keeps_its_objects(command, tmp_path):
    load(real_file("yofrankie_sheep.blend"))
    before = names()
    command("fix", real_file("yofrankie_sheep.blend"), "--output", "sheep.blend")
    load(tmp_path / "sheep.blend")
    assert names() == before


def new_plane(path):
    bpy.context.scene.frame_end = LAST_FRAME
    bpy.ops.mesh.primitive_plane_add()
    save(path)
    return bpy.context.object


def bake_cloth(path, mass=0.3):
    """The cloth's object has a flip, so that the repair touches what was baked."""
    plane = new_plane(path)
    plane.rotation_mode = "QUATERNION"
    animate(plane, {1: turn(0), 100: -turn(20)})
    cloth = plane.modifiers.new("Cloth", "CLOTH")
    cloth.settings.mass, cloth.point_cache.name = mass, "Fall"
    cloth.point_cache.frame_end, cloth.point_cache.use_disk_cache = LAST_FRAME, True
    bpy.ops.ptcache.bake_all()
    return save(path)


def height(path):
    """Straight at the last frame, which only a bake can show."""
    load(path)
    bpy.context.scene.frame_set(LAST_FRAME)
    plane = bpy.data.objects["Plane"].evaluated_get(bpy.context.evaluated_depsgraph_get())
    return plane.data.vertices[0].co.z


@pytest.mark.parametrize("output", ["shots/renamed.blend", "out/cloth.blend"])
def test_a_disk_cache_follows_the_file(command, tmp_path, output):
    shot = bake_cloth(tmp_path / "shots/cloth.blend")
    before, expected = contents(shot.parent), height(shot)
    for _ in range(2):
        assert command("fix", shot, "--output", output).returncode == 0
    assert before.items() <= contents(shot.parent).items()
    assert len(list(tmp_path.glob("*/blendcache_*"))) == 2
    assert height(tmp_path / output) == expected < 0


def test_disk_caches_in_a_relinked_shot(command, tmp_path):
    bpy.data.materials.new("Felt").use_fake_user = True
    library = save(tmp_path / "shots/library.blend")
    new_file()
    shot = bake_cloth(tmp_path / "shots/cloth.blend")
    bpy.context.object.data.materials.append(link(library, "materials", "Felt"))
    expected, before = height(save(shot)), contents(shot.parent)
    assert command("fix", "shots", "--output", "out").returncode == 0
    assert (contents(shot.parent), list(contents(tmp_path / "out"))) == (before, list(before))
    assert height(tmp_path / "out/cloth.blend") == expected < 0


def test_the_cache_of_an_earlier_output_is_kept(command, tmp_path):
    output = bake_cloth(tmp_path / "out.blend", mass=0.001)
    earlier = contents(tmp_path / "blendcache_out")
    new_file()
    shot = bake_cloth(tmp_path / "shot.blend")
    assert command("fix", shot, "--output", output).returncode == 0
    assert contents(tmp_path / "blendcache_out.blend1") == earlier
    assert height(output) == height(shot)


def test_a_cache_folder_that_the_input_uses_is_not_moved(command, tmp_path):
    shot = bake_cloth(tmp_path / "shot.blend")
    bpy.context.object.modifiers.new("Nodes", "NODES").bake_directory = "//blendcache_out/nodes"
    (tmp_path / "blendcache_out/nodes").mkdir(parents=True)
    done = command("fix", save(shot), "--output", "out.blend")
    assert (done.returncode, "a bake that" in done.stderr) == (2, True)
    assert [path.name for path in tmp_path.glob("*out*")] == ["blendcache_out"]


def test_an_external_cache_is_still_found(command, tmp_path):
    shot = bake_cloth(tmp_path / "shots/cloth.blend")
    shutil.copytree(shot.with_name("blendcache_cloth"), shot.with_name("baked"))
    cache = bpy.context.object.modifiers[0].point_cache
    cache.filepath, cache.use_external = "//baked", True
    shutil.rmtree(shot.with_name("blendcache_cloth"), ignore_errors=True)
    expected = height(save(shot))
    assert command("fix", shot, "--output", "out/").returncode == 0
    assert list(contents(tmp_path / "out")) == ["cloth.blend"]
    assert height(tmp_path / "out/cloth.blend") == expected < 0


@pytest.mark.parametrize("own_folder", [False, True])
def test_a_geometry_nodes_bake_is_still_found(command, tmp_path, own_folder):
    plane = new_plane(tmp_path / "shots/nodes.blend")
    bpy.ops.node.new_geometry_nodes_modifier()
    modifier = plane.modifiers[0]
    nodes, connect = modifier.node_group.nodes, modifier.node_group.links.new
    move, node = nodes.new("GeometryNodeTransform"), nodes.new("GeometryNodeBake")
    if not node.bake_items:
        node.bake_items.new("GEOMETRY", "Geometry")
    connect(nodes["Group Input"].outputs[0], move.inputs[0])
    connect(move.outputs[0], node.inputs[0])
    connect(node.outputs[0], nodes["Group Output"].inputs[0])
    move.inputs["Translation"].default_value.z = -3
    bake = modifier.bakes[0]
    bake.use_custom_path, bake.directory = own_folder, "//own" * own_folder
    if hasattr(modifier, "bake_target"):
        modifier.bake_target = "DISK"
    bpy.ops.object.geometry_node_bake_single(
        session_uid=plane.session_uid, modifier_name=modifier.name, bake_id=bake.bake_id
    )
    move.inputs["Translation"].default_value.z = 0
    assert command("fix", save(tmp_path / "shots/nodes.blend"), "--output", "a/b/").returncode == 0
    assert height(tmp_path / "a/b/nodes.blend") == -3
    assert bpy.data.objects["Plane"].modifiers[0].bake_directory[:2] in ("//", "")


@pytest.fixture
def studio(tmp_path):
    """Save a file in a Blender with another OpenColorIO config."""
    config = tmp_path / "studio.ocio"
    config.write_text(STUDIO_CONFIG)

    def make(change):
        path = tmp_path / "graded.blend"
        script = f"""import bpy
bpy.ops.wm.read_homefile(use_empty=True)
scene, image = bpy.context.scene, bpy.data.images.new("Skin", 1, 1)
image.source, image.use_fake_user, image.colorspace_settings.name = "FILE", True, "sRGB"
{change}
bpy.ops.wm.save_as_mainfile(filepath={str(path)!r}, compress=False)"""
        environment = ENVIRONMENT | {"OCIO": str(config)}
        subprocess.run([sys.executable, "-c", script], env=environment, check=True)
        return path

    return make


@pytest.mark.parametrize(
    ("setting", "name"),
    [
        ("image.colorspace_settings.name", "Studio Log"),
        ("scene.sequencer_colorspace_settings.name", "Studio Log"),
        ("scene.view_settings.view_transform", "Studio View"),
    ],
)
def test_color_settings_are_kept_or_a_refusal(command, studio, tmp_path, setting, name):
    shot, output = studio(f"{setting} = {name!r}"), tmp_path / "out.blend"
    done = command("fix", shot, "--output", output)
    assert (done.returncode, f'("{name}")' in done.stderr, output.exists()) == (2, True, False)
    done = command("fix", shot, "--output", output, OCIO=str(tmp_path / "studio.ocio"))
    assert (done.returncode, name.encode() in output.read_bytes()) == (0, True)


def test_the_color_space_of_a_linked_image_is_not_at_risk(command, studio, tmp_path):
    library = studio("image.colorspace_settings.name = 'Studio Log'")
    bpy.context.scene["plate"] = link(library, "images", "Skin")
    assert command("fix", save(tmp_path / "shot.blend"), "--output", "out.blend").returncode == 0
