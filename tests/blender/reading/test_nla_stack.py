import pytest

from quat_tools.blender.reading.nla_stack import layers
from tests.support.examples import held
from tests.support.rotations import degrees_apart, turn
from tests.support.scenes import (
    add_cycles,
    all_curves,
    animate,
    assert_plays,
    kinds,
    new_object,
    played,
)


def below_the_active_action():
    owner = new_object()
    held(owner, turn(10), 0)
    animate(owner, {10: -turn(30), 20: -turn(30)})
    return owner, owner.animation_data


def test_a_keyed_influence_is_a_fade():
    owner, animation = below_the_active_action()
    assert kinds() == []
    for frame, animation.action_influence in ((10, 0.01), (20, 1)):
        owner.keyframe_insert("animation_data.action_influence", frame=frame)
    assert kinds() == ["blend_flip"]


def test_over_muted_tracks_the_influence_is_ignored():
    owner, animation = below_the_active_action()
    animation.action_influence = 0.5
    assert "blend_flip" in kinds()
    animation.nla_tracks[0].mute = True
    assert_plays(owner, [15], [turn(30)])
    assert kinds() == []


@pytest.mark.parametrize("cycles", [False, True])
def test_the_active_action_spans_its_keys_and_modifiers(cycles):
    owner, animation = below_the_active_action()
    animation.action_extrapolation, animation.action_influence = "NOTHING", 0.5
    action = animation.action
    action.use_frame_range, action.frame_start, action.frame_end = True, 0, 5
    if cycles:
        add_cycles(all_curves(action))
    clip = layers(owner)[-1][0]
    for frame in (3, 15, 40):
        shows = degrees_apart(played(owner, [frame]), turn(10))[0] > 1
        assert shows == (cycles or frame == 15) == (clip.shown_from <= frame <= clip.shown_until)
