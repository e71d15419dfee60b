import bpy
import pytest

from quat_tools.blender.fcurves import stored
from quat_tools.blender.writing import transaction
from tests.support.examples import FLIP, REPAIRS
from tests.support.reports import assert_done
from tests.support.rotations import degrees_apart, turn
from tests.support.scenes import add_cycles, kinds, set_keys, snapshot, spaced, thing, turns, yaws


def test_the_pose_on_screen_follows_a_repair(run):
    owner, _ = thing(FLIP, handles="FREE")
    bpy.context.scene.frame_set(4)
    run("rebuild_slerp")
    bpy.context.view_layer.update()
    assert degrees_apart(owner.matrix_world.to_quaternion()[:], turn(6)) < 0.001


def faulty_scene():
    add_cycles(thing(turns(0, 90, 180, 270, 0), name="Fan")[1], "REPEAT_OFFSET")
    thing(
        spaced([turn(0), -turn(90, (1, 1, 0)), turn(20)]), interpolation="BOUNCE", handles="ALIGNED"
    )
    thing(spaced([(0, 0, 170), (60, 0, -170)]), "XYZ", "Euler", channels=[0, 2])


def state():
    return (
        snapshot(),
        [
            (o.rotation_mode, o.rotation_euler[:], o.rotation_quaternion[:])
            for o in bpy.data.objects
        ],
        len(bpy.data.actions),
    )


@pytest.mark.parametrize("step", ["write_keys", "solve_handles"])
@pytest.mark.parametrize(("name", "options"), REPAIRS)
def test_a_failure_at_any_point_leaves_everything_as_it_was(
    monkeypatch, capfd, name, options, step
):
    faulty_scene()
    bpy.context.view_layer.update()
    before, real, countdown = state(), getattr(stored, step), [0]

    def failing(*arguments):
        real(*arguments)
        countdown[0] -= 1
        if countdown[0] == 0:
            raise MemoryError

    for module in (stored, transaction):
        monkeypatch.setattr(module, step, failing)
    for calls in range(1, 100):
        countdown[0] = calls
        try:
            getattr(bpy.ops.quat_tools, name)(**options)
        except RuntimeError as error:
            message = str(error)
        else:
            break
        assert "changed nothing" in message
        assert "Traceback" not in message
        assert "Traceback" in capfd.readouterr().err
        assert state() == before
    assert calls > 8


@pytest.mark.parametrize(("name", "options"), REPAIRS)
def test_a_repair_is_one_undo_step(run, name, options):
    faulty_scene()
    bpy.ops.ed.undo_push()
    before = snapshot()
    run(name, **options)
    after = snapshot()
    bpy.ops.ed.undo()
    assert snapshot() == before != after
    bpy.ops.ed.redo()
    assert snapshot() == after


def test_unneeded_changes_are_not_made(run):
    _, untouched = thing(yaws(0, 90), "XYZ", "Clean")
    _, curves = thing(spaced([turn(0), turn(20), turn(40), turn(60), -turn(80), -turn(100)]))
    set_keys(curves, slice(0, 2), "ALIGNED", type="JITTER", select_control_point=False)
    for curve in curves:
        curve.keyframe_points[1].handle_left.y += 0.1
    others, before = snapshot(untouched), snapshot(curves)
    assert_done(run("fix_all"))
    assert kinds() == []
    assert snapshot(untouched) == others
    for name, (keys, *settings) in snapshot(curves).items():
        assert (keys[:2], settings) == (before[name][0][:2], list(before[name][1:]))
        assert [key[3:] for key in keys] == [key[3:] for key in before[name][0]]
