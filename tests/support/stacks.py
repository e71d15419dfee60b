"""NLA stacks that are long enough to be played in excerpts."""

import bpy
import numpy as np

from tests.support.rotations import turn
from tests.support.scenes import (
    animate,
    new_rig,
    nla_operator,
    push_down,
    spaced,
    strip_modifier,
    turns,
)

SPACING = 17


def cross_fades(count, tracks=None):
    """A rig that turns 20° in each strip. Every other strip has the other sign."""
    rig = new_rig()
    rig.animation_data_create()
    lanes = [rig.animation_data.nla_tracks.new() for _ in range(tracks or count)]
    for number in range(count):
        keys = {frame: pose * (-1) ** number for frame, pose in turns(0, 10, 20).items()}
        animate(rig.pose.bones["Upper"], keys)
        lane = lanes[number % len(lanes)]
        strip = push_down(rig, SPACING * number, track=lane, blend_in=3)
        # Where two tracks take turns, the upper one does the fading.
        if tracks:
            strip.extrapolation = "NOTHING"
            strip.blend_in = strip.blend_out = 3 * (number % 2)
    return rig


def _random_action(rig, random):
    for bone in rig.pose.bones:
        poses = [turn(random.uniform(-60, 60), random.normal(size=3)) for _ in range(3)]
        keys = spaced(np.array(poses) * random.choice([-1, 1]), 8)
        if bone.name == "Upper" or random.random() < 0.8:
            curves = animate(bone, keys, channels=[0, 2] if random.random() < 0.1 else None)
            curves[0].mute = random.random() < 0.05
            curves[0].group.mute = random.random() < 0.05
        if random.random() < 0.1:
            animate(bone, spaced(random.normal(size=(2, 3)), 8), "location")


def _join(strips, operator):
    for track in strips[0].id_data.animation_data.nla_tracks:
        for each in track.strips:
            each.select = each in strips
    nla_operator(operator)


def random_stack(seed, count=40):
    """With most of what strips and tracks can be set to."""
    random, rig = np.random.default_rng(seed), new_rig()
    animation = rig.animation_data_create()
    tracks = [animation.nla_tracks.new() for _ in range(random.choice([3, 8, count]))]
    for number in range(count):
        _random_action(rig, random)
        settings = {
            "blend_type": random.choice(["REPLACE", "COMBINE", "ADD"], p=[0.8, 0.15, 0.05]),
            "extrapolation": random.choice(["HOLD", "HOLD_FORWARD", "NOTHING"]),
            "blend_in": random.choice([0, 4]),
            "blend_out": random.choice([0, 0, 4]),
            "use_reverse": random.random() < 0.1,
            "mute": random.random() < 0.1,
        }
        if random.random() < 0.1:
            settings["influence"] = 0.5
        strip = push_down(rig, 12 * number, track=tracks[number % len(tracks)], **settings)
        if random.random() < 0.05:
            strip_modifier(rig, strip, "NOISE")
    for track in tracks:
        track.mute = random.random() < 0.1
        for operator in (bpy.ops.nla.transition_add, bpy.ops.nla.meta_add):
            first = random.integers(len(track.strips))
            pair = track.strips[first : first + 2]
            if len(pair) == 2 and all(strip.type == "CLIP" for strip in pair):
                _join(pair, operator)
    if random.random() < 0.3:
        _random_action(rig, random)
        animation.action_influence = 0.5
    return rig
