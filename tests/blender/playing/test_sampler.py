import bpy
import numpy as np
import pytest

from quat_tools.blender.playing import sampler
from tests.support.examples import WRAP, bystander, in_a_stashed_action, scene_state
from tests.support.rotations import X, Y, travel, turn
from tests.support.scenes import (
    all_curves,
    animate,
    new_rig,
    played,
    snapshot,
    spaced,
    thing,
    turns,
)


def test_the_sampler_plays_what_the_scene_plays():
    rig = new_rig()
    upper, lower = rig.pose.bones
    animate(upper, spaced([turn(0), turn(80, X), turn(40, Y)]))
    animate(rig, turns(0, 90))
    track = lower.constraints.new("DAMPED_TRACK")
    track.target = bystander()
    frames = np.array([1, 4.5, 17])
    samples = sampler.sample([rig], frames)
    assert [who.name for who in samples.subjects] == ["Rig", "Upper", "Lower"]
    assert travel(played(upper, frames)) > 10
    for row, frame in enumerate(frames):
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        assert np.array_equal(samples.final[row], [rig.matrix_world, upper.matrix, lower.matrix])
        assert np.array_equal(samples.local[row, 1], upper.matrix_basis)


def test_a_failure_while_playing_leaves_everything_as_it_was(monkeypatch):
    in_a_stashed_action(thing(WRAP, "XYZ")[0])
    before = snapshot(all_curves()), scene_state()
    monkeypatch.setattr(sampler._Reader, "read", lambda *_: 1 / 0)
    with pytest.raises(RuntimeError, match="changed nothing"):
        bpy.ops.quat_tools.fix_all(scope="FILE")
    assert (snapshot(all_curves()), scene_state()) == before
