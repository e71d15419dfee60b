"""Which frames, objects and bones are played and watched."""

import bpy
import pytest

from tests.support import flipping
from tests.support.examples import scene_state
from tests.support.flipping import (
    assert_right,
    constrain,
    flips,
    key_setting,
    steps,
    twisting,
)
from tests.support.scenes import drive, new_object, push_down, snapshot


@pytest.mark.parametrize("frames", [(19, 40), (1, 20), (19, 20)])
def test_a_flip_on_the_first_or_last_frame_of_the_scene(frames):
    right = flipping.track_to()
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = frames
    assert_right(flips(), right)


@pytest.mark.parametrize("frames", [(20, 40), (1, 19)])
def test_a_flip_outside_the_scene_is_not_listed(frames):
    flipping.track_to()
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = frames
    assert flips() == []


def test_a_flip_in_an_nla_strip_is_found_in_scene_frames():
    right = flipping.track_to()
    push_down(right.subject, 101)
    for scope in ("SELECTED", "RIG"):
        assert_right(flips(scope), right)
        assert flips(scope)[0].start == 119


def test_a_mechanism_bone_counts_only_once_something_shows_it():
    right = flipping.copy_one_angle()
    right.subject.bone.use_deform = False
    assert flips() == []
    watch = new_object("Watch")
    watch.parent, watch.parent_type, watch.parent_bone = right.subject.id_data, "BONE", "Twist"
    assert_right(flips(), right)


def test_a_cause_outside_the_scope_is_named_with_the_first_thing_in_it():
    right = flipping.track_to()
    follower = new_object("Follower")
    constrain(follower, "COPY_TRANSFORMS", right.subject)
    right.subject.select_set(False)
    right.subject.hide_viewport = True
    assert_right(flips("SELECTED"), right._replace(subject=follower))


def test_a_rig_in_rest_position_is_played_posed_and_left_at_rest():
    right = flipping.ik_pole()
    right.subject.id_data.data.pose_position = "REST"
    assert_right(flips(), right)
    assert right.subject.id_data.data.pose_position == "REST"


def test_a_driver_that_reads_the_scenes_frame_sees_the_frames_played():
    camera = flipping.track_to().subject
    camera.animation_data_clear()
    scene = bpy.context.scene
    source = drive(camera, "location", bpy.data.objects["Target"], "", "value - 20.5").driver
    read = source.variables[0].targets[0]
    read.id_type, read.id, read.data_path = "SCENE", scene, "frame_current"
    camera.location.z = 5
    camera.update_tag()
    assert steps(camera).argmax() + 1 == 20
    assert [(flip.start, flip.cause.type) for flip in flips()] == [(20, "TRACK_TO")]
    assert read.id == scene


@pytest.mark.parametrize("build", [flipping.ik_pole, flipping.track_to])
@pytest.mark.parametrize("how", ["keyed", "driven", "in a strip"])
def test_hiding_in_the_viewport_neither_hides_a_flip_nor_makes_one(build, how):
    right = build()
    owner = right.subject.id_data
    if how == "driven":
        owner.driver_add("hide_viewport").driver.expression = "5 < frame < 35"
    else:
        key_setting(owner, "hide_viewport", {1: False, 5: True, 35: False})
    if how == "in a strip":
        push_down(owner, 1)
    bpy.context.scene.frame_set(10)
    before = snapshot(), scene_state()
    assert_right(flips(), right)
    assert (snapshot(), scene_state()) == before


def test_a_smooth_target_outside_the_scope_counts_beside_stepped_keys():
    right = flipping.ik_pole()
    twisting(right.subject.id_data.pose.bones["Toe"], 0, 20, interpolation="CONSTANT")
    bpy.data.objects["Foot"].select_set(False)
    assert_right(flips("SELECTED"), right)


def test_a_switch_outside_the_scope_is_found():
    right = flipping.stepped_switch()
    follower = new_object("Follower")
    constrain(follower, "COPY_ROTATION", right.subject)
    right.subject.select_set(False)
    assert_right(flips("SELECTED"), right._replace(subject=follower))
