import bpy

from quat_tools.ui import refresh
from tests.support.layouts import settled
from tests.support.scenes import negate, thing, turns


def test_findings_follow_an_edit_an_undo_and_a_load(run, tmp_path):
    _, curves = thing(turns(0, 30))
    assert "Action is clean" in settled("Findings").texts
    negate(curves, 11)
    bpy.context.scene.frame_set(5)
    assert "Thing, 1–11: turns 330° instead of 30°" in settled("Findings").texts
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "flipped.blend"))
    bpy.ops.ed.undo_push()
    run("fix_all")
    assert "Action is clean" in settled("Findings").texts
    bpy.ops.ed.undo()
    assert "1 error" in settled("Findings").texts
    run("fix_all")
    settled("Findings")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "flipped.blend"))
    assert "1 error" in settled("Findings").texts
    bpy.context.object.rotation_mode = "XYZ"
    assert "Thing mode 30° 1" in settled("Findings").lines


def test_playing_and_posing_recompute_nothing():
    owner, _ = thing(turns(0, 30))
    settled("Findings"), settled("Compare")
    results, compared = refresh.findings(bpy.context), refresh.compare_now(bpy.context)
    owner.location.x = 1
    settled("Findings")
    assert refresh.findings(bpy.context) is results
    bpy.context.scene.frame_set(5)
    assert refresh.tick() is not None
    assert refresh.findings(bpy.context) is results
    settled("Compare")
    assert refresh.compare_now(bpy.context) is compared


def test_a_view_layer_never_shows_the_results_of_another():
    thing(turns(0, 300))
    assert "1 error" in settled("Findings").texts
    bpy.context.window.scene = bpy.data.scenes.new("Other")
    assert refresh.findings(bpy.context) is None
    assert "Nothing is selected" in settled("Findings").texts
