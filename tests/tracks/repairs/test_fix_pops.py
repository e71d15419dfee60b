import bpy
import numpy as np
import pytest

from tests.support.reports import assert_done, assert_idle, assert_refused
from tests.support.rotations import degrees_apart, rotation, turn
from tests.support.scenes import (
    between,
    drive,
    kinds,
    negate,
    new_object,
    new_rig,
    played,
    pose_mode,
    remove_key,
    snapshot,
    thing,
)
from tests.support.takes import (
    MODES,
    bone_poses,
    click,
    key_take,
    pop_rows,
    swaying,
    take,
    thrown_off,
)

FRAMES = np.arange(1, 121)


def largest_step(poses):
    return degrees_apart(poses[:-1], poses[1:]).max()


def key_values(curves):
    return np.array([[key.co.y for key in curve.keyframe_points] for curve in curves])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("in_parent", [False, True])
@pytest.mark.parametrize(("last", "degrees"), [(40, 60), (41, 120), (49, 180), (80, 70)])
def test_spikes_and_stretches_come_back(run, mode, in_parent, last, degrees):
    truth = swaying()
    owner, _ = take(thrown_off(truth, 40, last, degrees, in_parent=in_parent), mode)
    before = played(owner, FRAMES)
    report = run("fix_pops")
    assert_done(report)
    assert f"largest change {degrees}° on Thing" in report.result
    assert degrees_apart(played(owner, FRAMES), truth).max() < 0.5
    away = np.r_[:39, last:120]
    assert degrees_apart(played(owner, FRAMES), before)[away].max() < 1e-4
    assert largest_step(played(owner, between(35, 85, 0.25))) < 2
    assert kinds() == []
    assert_idle(run("fix_pops"))


@pytest.mark.parametrize("flip", [None, 20, 45, 100])
def test_other_keys_stay_bit_for_bit_and_so_do_their_flips(run, flip):
    _, curves = take(thrown_off(swaying(), 40, 49, 100))
    if flip:
        negate(curves, flip)
    before = key_values(curves)
    assert_done(run("fix_pops"))
    assert np.flatnonzero((key_values(curves) != before).any(axis=0)).tolist() == [*range(39, 49)]
    assert kinds() == ["sign_flip"] * bool(flip)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("degrees", [50, 175])
def test_a_lone_jump_is_eased_over(run, mode, degrees):
    poses = thrown_off(swaying(), 60, 120, degrees)
    owner, _ = take(poses, mode)
    run("fix_all")
    assert_done(run("fix_pops"))
    assert largest_step(played(owner, FRAMES)) < 15
    assert degrees_apart(played(owner, FRAMES), poses)[np.r_[:47, 72:120]].max() < 0.001
    assert kinds() == []


@pytest.mark.parametrize("frame", [1, 2, 119, 120])
def test_a_spike_at_an_end(run, frame):
    owner, _ = take(thrown_off(swaying(), frame, frame, 80))
    assert_done(run("fix_pops"))
    assert degrees_apart(played(owner, FRAMES), swaying()).max() < 0.5


def test_a_row_mends_only_its_own_pop():
    take(thrown_off(thrown_off(swaying(), 30, 30, 100), 80, 89, 60))
    click("Fix Pop")
    assert pop_rows() == [(79, 90)]


def test_cuts_stay(run):
    thing({1: turn(0), 30: turn(20), 31: turn(140), 60: turn(160)})
    take(thrown_off(swaying(), 60, 120, 100), data=bpy.data.cameras.new("Camera"))
    assert pop_rows() == [(30, 31), (59, 60)]
    assert_idle(run("fix_pops"))


def test_fix_all_leaves_pops(run):
    take(thrown_off(swaying(), 40, 40, 60))
    assert_idle(run("fix_all"))


@pytest.mark.parametrize("mode", MODES[:2])
def test_channels_keyed_on_different_frames(run, mode):
    owner, curves = take(thrown_off(swaying(), 40, 49, 70), mode)
    for frame in (10, 44, 90):
        remove_key(curves[0], frame)
    assert_done(run("fix_pops"))
    assert degrees_apart(played(owner, FRAMES), swaying()).max() < 0.5


@pytest.mark.parametrize(
    ("mode", "name", "options"),
    [
        ("XYZ", "convert_mode", {"mode": "QUATERNION"}),
        ("QUATERNION", "convert_mode", {"mode": "ZXY"}),
        ("QUATERNION", "rebuild_slerp", {}),
        ("XYZ", "rebuild_slerp", {"timing": "SMOOTH"}),
    ],
)
def test_fitted_keys_keep_nothing_of_the_pop(run, mode, name, options):
    owner, _ = take(thrown_off(swaying(), 40, 40, 85, (1, 1, 1)), mode)
    assert run(name, **options).changed
    assert_done(run("fix_pops"))
    assert largest_step(played(owner, between(35, 45))) < 0.5
    assert kinds() == []


def leg(mode="QUATERNION", last=49, degrees=150):
    """The thigh is twisted, and the foot stays where it was in the world."""
    rig = new_rig(("Thigh", "Shin", "Foot"), mode)
    thigh, shin, foot = (swaying(seed=seed) for seed in range(3))
    bones = rig.data.bones
    to_shin, to_foot = (
        rotation((bone.parent.matrix_local.inverted() @ bone.matrix_local).to_quaternion())
        for bone in bones[1:]
    )
    twisted = thrown_off(thigh, 40, last, degrees)
    wrong, right = (each * to_shin * shin * to_foot for each in (twisted, thigh))
    poses = twisted, shin, wrong.inv() * right * foot
    return rig, [key_take(*each) for each in zip(rig.pose.bones, poses, strict=True)]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("only", [None, "Thigh"])
@pytest.mark.parametrize("last", [40, 90, 120])
def test_a_foot_that_made_up_for_its_thigh_stays_put(run, mode, only, last):
    rig, curves = leg(mode, last)
    run("fix_all")
    pose_mode(rig, only=only)
    before, shin = bone_poses(rig, FRAMES), snapshot(curves[1])
    assert_done(run("fix_pops"))
    after = bone_poses(rig, FRAMES)
    assert degrees_apart(before[:, 2], after[:, 2]).max() < 0.01
    assert max(largest_step(after[:, bone]) for bone in range(3)) < 16
    assert (snapshot(curves[1]), kinds()) == (shin, [])


def test_a_locked_foot_keeps_its_thigh_as_it_is(run):
    rig, curves = leg()
    curves[2][0].lock = True
    pose_mode(rig, only="Thigh")
    assert_refused(run("fix_pops"), "Foot makes up for the pop", "Thigh")


def test_a_foot_that_the_proof_refuses_keeps_its_thigh_as_it_is(run):
    rig, curves = leg(last=120)
    # The eased foot ends on the other sign, and a driver reads that.
    negate(curves[2], 40)
    drive(new_object("Needle"), "location", rig, 'pose.bones["Foot"].rotation_quaternion[0]')
    report = run("fix_pops", scope="FILE")
    assert not report.changed
    assert {skip.target for skip in report.skipped} == {"Thigh", "Foot"}


def test_the_foot_is_not_mended_without_its_thigh(run):
    rig, _ = leg()
    pose_mode(rig, only="Foot")
    assert_refused(run("fix_pops"), "makes up for a pop of Thigh", "Foot")


@pytest.mark.parametrize("spikes", [1, 3])
def test_in_a_take_with_many_pops_lesser_ones_count_too(run, spikes):
    truth = swaying()
    poses = thrown_off(truth, 100, 100, 28)
    for frame in (20, 40, 60)[:spikes]:
        poses = thrown_off(poses, frame, frame, 90)
    owner, _ = take(poses)
    assert ((99, 101) in pop_rows()) == (spikes == 3)
    assert_done(run("fix_pops"))
    assert (degrees_apart(played(owner, FRAMES), truth).max() < 0.5) == (spikes == 3)
