import bpy
import pytest

from tests.support.examples import WRAP, scene_state
from tests.support.reports import assert_refused
from tests.support.rotations import X, Y, turn
from tests.support.scenes import (
    animate,
    drive,
    linked,
    new_rig,
    nla_operator,
    push_down,
    snapshot,
    spaced,
    thing,
    turns,
)


@pytest.mark.parametrize("override", [False, True])
def test_a_spare_action_is_played_on_a_linked_rig(run, tmp_path, override):
    rig = new_rig(mode="XYZ")
    drive(
        rig.pose.bones["Lower"],
        "rotation_euler",
        rig,
        'pose.bones["Upper"].rotation_euler.z',
        "value / 4",
    )
    animate(rig.pose.bones["Upper"], WRAP)
    rig.animation_data.action = None
    rig = linked(rig, tmp_path)
    if override:
        rig.override_create(remap_local_usages=True)
    before = snapshot(), scene_state()
    assert_refused(run("fix_all", scope="FILE"), "would turn Lower by 90°", "Upper")
    assert (snapshot(), scene_state()) == before


def mute_track(animation):
    animation.nla_tracks[1].mute = True


def mute_strip(animation):
    animation.nla_tracks[1].strips[0].mute = True


def solo_base(animation):
    animation.nla_tracks[0].is_solo = True


def nla_off(animation):
    animation.use_nla = False


def tweak_base(animation):
    track = animation.nla_tracks.active = animation.nla_tracks[0]
    animation.nla_tracks[1].strips[0].select = False
    track.select = track.strips[0].select = True
    nla_operator(bpy.ops.nla.tweakmode_enter)
    animation.nla_tracks.active = animation.nla_tracks[1]


def covered(animation):
    animate(animation.id_data, turns(0, 10))


@pytest.mark.parametrize("hide", [mute_track, mute_strip, solo_base, nla_off, tweak_base, covered])
@pytest.mark.parametrize(
    ("name", "options", "layer"),
    [("fix_signs", {}, "ADD"), ("convert_mode", {"mode": "XYZ"}, "COMBINE")],
)
def test_a_layer_counts_while_it_is_hidden(run, hide, name, options, layer):
    owner, _ = thing(spaced([turn(10, X), -turn(70, (1, 1, 0)), -turn(120, (0, 1, 1))]))
    push_down(owner)
    animate(owner, {1: turn(20, Y), 21: turn(50, (1, 0, 1))})
    push_down(owner, blend_type=layer)
    hide(owner.animation_data)
    before = snapshot(), scene_state()
    report = run(name, scope="SCENE", **options)
    assert_refused(report, "the NLA of Thing would turn Thing")
    assert "mute" not in report.skipped[0].reason
    assert (snapshot(), scene_state()) == before


def test_a_fade_between_two_keys_counts(run):
    owner, _ = thing({1: turn(0), 21: turn(80), 31: -turn(90), 41: -turn(90)})
    push_down(owner, blend_in=3, blend_out=3)
    owner.animation_data.nla_tracks[0].mute = True
    before = snapshot()
    assert_refused(run("fix_signs", scope="SCENE"), "with the NLA track NlaTrack on")
    assert snapshot() == before
