import bpy
import numpy as np
import pytest

from quat_tools.blender.playing import excerpts, sampler
from quat_tools.blender.reading.nla_outline import strips_that_matter
from tests.support.examples import scene_state
from tests.support.reports import assert_done, assert_refused, assert_skipped
from tests.support.rotations import X, degrees_apart, turn
from tests.support.scenes import (
    all_curves,
    animate,
    between,
    drive,
    linked,
    negate,
    new_object,
    played,
    push_down,
    seeds,
    snapshot,
    turns,
)
from tests.support.stacks import SPACING, cross_fades, random_stack

COUNT = 40
FRAMES = between(-20, SPACING * COUNT + 20, 0.5)


@pytest.fixture
def strips_played(monkeypatch):
    """For each frame that the excerpts have Blender play, how many strips it goes through."""
    counts = []

    def sample(objects, frames, drivers):
        tracks = (t for o in objects if o.animation_data for t in o.animation_data.nla_tracks)
        counts.extend([sum(len(track.strips) for track in tracks)] * len(frames))
        return sampler.sample(objects, frames, drivers)

    monkeypatch.setattr(excerpts, "sample", sample)
    return counts


def assert_plays_as_a_whole(rig):
    before = scene_state(), [action.users for action in bpy.data.actions]
    parts = excerpts.sample_in_excerpts([rig], FRAMES, [], [rig])
    assert (scene_state(), [action.users for action in bpy.data.actions]) == before
    whole = sampler.sample([rig], FRAMES)
    assert parts.subjects == whole.subjects
    np.testing.assert_allclose(parts.final, whole.final, atol=1e-5)


@pytest.mark.parametrize("seed", seeds(6))
def test_excerpts_play_as_the_whole_stack_does(seed):
    assert_plays_as_a_whole(random_stack(seed))


def test_a_copy_follows_its_own_bones():
    rig = cross_fades(COUNT)
    constraint = rig.pose.bones["Lower"].constraints.new("COPY_ROTATION")
    constraint.target, constraint.subtarget, constraint.invert_z = rig, "Upper", True
    assert_plays_as_a_whole(rig)


@pytest.mark.parametrize("override", [False, True])
def test_a_linked_stack(tmp_path, override):
    rig = linked(cross_fades(COUNT, tracks=2), tmp_path)
    assert_plays_as_a_whole(rig.override_create(remap_local_usages=True) if override else rig)


def test_excerpts_that_blender_contradicts_are_not_used(monkeypatch):
    rig = cross_fades(COUNT)
    monkeypatch.setattr(
        excerpts, "strips_that_matter", lambda outline, *_: strips_that_matter(outline, 0, 1)
    )
    assert excerpts.sample_in_excerpts([rig], FRAMES, [], [rig]) is None


@pytest.mark.parametrize("tracks", [None, 2])
def test_a_long_stack_is_fixed_with_few_strips_in_play(run, strips_played, tracks):
    rig = cross_fades(COUNT, tracks)
    assert_done(run("fix_all", scope="SCENE"))
    assert np.mean(strips_played) < COUNT / 2
    poses = played(rig.pose.bones["Upper"], between(0, SPACING * COUNT, 1))
    assert degrees_apart(poses, turn(10)).max() <= 10.01


@pytest.mark.parametrize("tracks", [None, 2])
@pytest.mark.parametrize("place", [1, 22, 37])
def test_damage_is_found_anywhere_in_a_long_stack(run, strips_played, tracks, place):
    """Mending the one flip would change what a short Add layer makes of the keys."""
    rig = cross_fades(COUNT, tracks)
    action = bpy.data.actions[place]
    negate(all_curves(action), 11, 11)
    animate(rig.pose.bones["Upper"], {1: turn(80, X), 3: turn(80, X)})
    push_down(rig, SPACING * place + 9, blend_type="ADD", extrapolation="NOTHING")
    before = snapshot(), scene_state()
    report = run("fix_signs", scope="SCENE")
    assert_refused(report, "the NLA of Rig would turn Upper", "Upper")
    assert report.skipped[0].action == action.name
    assert (snapshot(), scene_state()) == before
    assert np.mean(strips_played) < COUNT / 2


def test_only_the_harmful_edit_of_many_is_left(run):
    rig = cross_fades(COUNT)
    actions = list(bpy.data.actions)
    for action in actions:
        negate(all_curves(action), 11, 11)
    animate(rig.pose.bones["Upper"], {1: turn(80, X), 3: turn(80, X)})
    push_down(rig, SPACING * 22 + 9, blend_type="ADD", extrapolation="NOTHING")
    before = [snapshot(all_curves(action)) for action in actions]
    assert_skipped(run("fix_signs", scope="SCENE"), "the NLA of Rig would turn Upper", "Upper")
    after = [snapshot(all_curves(action)) for action in actions]
    assert [number for number in range(COUNT) if after[number] == before[number]] == [22]


def test_damage_shows_through_the_strips_above(run, strips_played):
    """The later strips leave Lower to an early one, whose last pose holds to the end."""
    rig = cross_fades(COUNT)
    rig.animation_data.action = bpy.data.actions[2]
    negate(animate(rig.pose.bones["Lower"], turns(0, 10, 20)), 21)
    # With a layer on each side of the flip, neither side can take the other's sign.
    for start in (SPACING * 2 + 4, SPACING * 30):
        rig.animation_data.action = None
        animate(rig.pose.bones["Lower"], {1: turn(80, X), 3: turn(80, X)})
        push_down(rig, start, blend_type="ADD", extrapolation="NOTHING")
    assert_refused(run("fix_signs", scope="SCENE"), "would turn Lower", "Lower")
    assert strips_played


def test_a_stack_that_another_object_reads_is_played_whole(run, strips_played):
    rig = cross_fades(COUNT)
    drive(new_object("Dial", "XYZ"), "location", rig, 'pose.bones["Upper"].rotation_quaternion[0]')
    negate(all_curves(bpy.data.actions[22]), 11, 11)
    assert_refused(run("fix_signs", scope="SCENE"), "a driver on Dial", "Upper")
    assert not strips_played
