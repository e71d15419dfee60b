"""What Reduce Keys tells the user, measured on what Blender plays."""

import math
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array, Quaternions
from ..analysis.drift import tip_drifts
from ..analysis.guards import FINEST_TOLERANCE
from ..model import Track, counted, frame_text, in_degrees, to_quaternions
from ..model.frames import whole_frames
from .job import Job
from .report import Change, Tally, counted_tracks

# So many frames of a rig are held at once.
_BLOCK = 4000
# Beyond this many, a track's frames are thinned out.
_MOST_FRAMES = 1_000_000


class Drift(NamedTuple):
    distance: float = 0.0
    bone: str = ""
    frame: float = 0.0


def key_total(track: Track) -> int:
    return sum(len(curve.co) for curve in track.playing.values())


def report_reduction(job: Job, flips: int, were_reduced: bool) -> None:
    slots: dict[int, dict[Track, Track]] = defaultdict(dict)
    for old, new in job.edits.items():
        slots[id(old.context)][old] = new
    drift = Drift()
    for edits in slots.values():
        ends = np.array([track.keys.times[[0, -1]] for track in edits])
        frames = whole_frames(ends.min(), ends.max(), _MOST_FRAMES)
        for start in range(0, len(frames), _BLOCK):
            change, moved = _measured(edits, frames[start : start + _BLOCK])
            job.largest_change, drift = max(job.largest_change, change), max(drift, moved)
    job.largest_error = job.largest_change.angle
    keys = sum(map(key_total, job.originals)), sum(map(key_total, job.tracks))
    job.summarize = partial(_summary, keys, drift, flips, were_reduced)


def _poses(track: Track, frames: Array) -> Quaternions:
    """The poses on these frames: from the keys if all are keyed, which spares asking Blender."""
    times, values, _ = track.keys
    rows = np.minimum(times.searchsorted(frames), len(times) - 1)
    if track.has_modifiers or not np.array_equal(times[rows], frames):
        return track.poses(frames)
    return to_quaternions(values[:, rows], track.mode)


def _measured(edits: Mapping[Track, Track], frames: Array) -> tuple[Change, Drift]:
    """The largest change of angle and drift of a tip on these frames, for one slot's edits."""
    change, poses = Change(), {}
    for old, new in edits.items():
        poses[old.bone] = both = np.stack([_poses(old, frames), new.poses(frames)])
        angles = core.angle_between(both[0], both[1])
        worst = angles.argmax()
        change = max(change, Change(float(angles[worst]), old.target, float(frames[worst])))
    context = next(iter(edits)).context
    for bone in context.skeleton.keys() - poses.keys():
        if (other := context.sibling(bone)) and other.playing and other.keys.are_numbers:
            poses[bone] = np.stack([_poses(other, frames)] * 2)
    drifts = tip_drifts(context.skeleton, poses).items()
    found = (Drift(float(each.max()), bone, float(frames[each.argmax()])) for bone, each in drifts)
    return change, max(found, default=Drift())


def _summary(
    keys: tuple[int, int], drift: Drift, flips: int, were_reduced: bool, tally: Tally
) -> str:
    if not tally.edited:
        if were_reduced:
            return "These keys are reduced already: raise the tolerance to remove more"
        return "No keys were removed" if tally.left else "No keys can go within this tolerance"
    tracks, (angle, target, frame) = counted_tracks(tally.edited), tally.largest_change
    parts = [f"Reduced {keys[0]:,} keys to {keys[1]:,} in {tracks}"]
    # Less is only the rounding of Blender's numbers.
    moves = angle > FINEST_TOLERANCE
    error = f"{in_degrees(math.degrees(angle))} on {target} at frame {frame_text(frame)}"
    parts.append(f"Largest error {error if moves else '0°'}")
    if moves and drift.distance:
        distance = np.format_float_positional(drift.distance, 3, fractional=False, trim="-")
        where = f"the tip of {drift.bone} at frame {frame_text(drift.frame)}"
        parts.append(f"Largest drift {distance} units, at {where}")
    if flips:
        parts.append(f"Fixed {counted(flips, 'flip')} between frames")
    return ". ".join(parts)
