"""Export drift of the played pose. The exporter samples bones after their constraints and IK.

Like Check Playback, this yields its progress, and at each yield the file is as the user left it.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ... import core
from ...core.arrays import Array, Quaternions, components_last, cross, inner
from ...tracks.analysis import between_frames
from ...tracks.analysis.between_frames import COARSE, FINE, sample_frames
from ...tracks.checks import game_rows, games
from ...tracks.checks.finding import Finding, by_track
from ...tracks.model import RotationType, SlotId, TrackId
from ..pose_flips.flip import PoseFlip
from ..pose_flips.plays import Play
from ..pose_flips.stage import Stage, staged
from ..reading import AnimationCache, Role, RotationOwner, path_to
from ..reading.ids import block_id, find_blocks
from ..reading.rigging import has_rigging
from ..reading.scope import owners_in, slots_in
from ..writing.posing import posing_kept
from ..writing.trial import Trial, trial
from .playback import Work, disturbed_by_playing

# The frames of one step. Each is played several times.
_STEP_FRAMES = 25
_REST_POSE = {
    "location": (0.0, 0.0, 0.0),
    "scale": (1.0, 1.0, 1.0),
    **{each.property_name: each.default for each in RotationType},
}
# A bone that is scaled to less than this volume is hidden, and has no rotation to speak of.
_NO_VOLUME = 1e-18


class PlayedDrift(NamedTuple):
    """Only names and numbers, so that it outlives an undo."""

    clips: frozenset[SlotId]
    """Those that were played."""
    frames: list[Finding]
    """One for each frame on which a bone or object drifts."""

    def of_slots(self, slots: Container[tuple[str, ...]]) -> "PlayedDrift":
        return self._replace(frames=[each for each in self.frames if each.track[:3] in slots])

    def merged_with(self, scanned: list[Finding], flips: Iterable[PoseFlip] = ()) -> list[Finding]:
        """The findings of a game scan, with the played drift in place of that of the keys."""
        causes: dict[tuple[str, ...], list[tuple[float, float]]] = defaultdict(list)
        for cause in filter(game_rows.explains_drift, scanned):
            for key in (cause.track, cause.track[:3]):
                causes[key].append((cause.start, cause.end))
        flipping = [(flip.action, flip.start, flip.end) for flip in flips]
        replaced = {f.track for f in scanned if self._replaces(f)}
        merged = [finding for finding in scanned if not self._replaces(finding)]
        for name, frames in by_track(self.frames).items():
            # If its own keys do not drift, a fault of any control may be what moves it.
            spans = causes[name if name in replaced else name[:3]]
            flipped = [(start, end) for action, start, end in flipping if action == name.action]
            merged += game_rows.worst_drift(frames, spans + flipped)
        return sorted(merged, key=Finding.rank)

    def _replaces(self, finding: Finding) -> bool:
        return finding.kind is games.EXPORT_DRIFT and finding.track[:3] in self.clips


def playing_clips(scope: str) -> Work[PlayedDrift]:
    """Play each clip in scope whose keys do not tell how its bones turn."""
    with AnimationCache() as cache:
        plays = list(_plays_in(cache, scope))
    steps = [
        play._replace(start=start, end=min(start + _STEP_FRAMES, play.end))
        for play in plays
        for start in range(play.start, play.end, _STEP_FRAMES)
    ]
    clips: set[SlotId] = set()
    frames: list[Finding] = []
    for done, step in enumerate(steps, 1):
        with AnimationCache() as cache:
            if step.action and (found := _drifting_frames(cache, step)) is not None:
                clips.add(step.action)
                frames += found
        yield done / len(steps)
    return PlayedDrift(frozenset(clips), frames)


def _plays_in(cache: AnimationCache, scope: str) -> Iterator[Play]:
    """A clip that several objects share is played on the first that needs it."""
    assert bpy.context.scene is not None
    scene, owners = block_id(bpy.context.scene), set(filter(_needs_playing, owners_in(scope)))
    for slot in slots_in(cache, scope) if owners else ():
        only_constrains = slot.uses and all(use.role is Role.CONSTRAINT for use in slot.uses)
        if not only_constrains and (owner := next((o for o in slot.owners if o in owners), None)):
            yield Play(scene, (block_id(owner),), *games.exported_frames(slot.own_range), slot.id)


def _needs_playing(owner: Object) -> bool:
    """An export holds each bone's turn from its parent, whether or not it inherits that one's."""
    bones = owner.pose.bones if owner.pose else ()
    return has_rigging(owner) or not all(bone.bone.use_inherit_rotation for bone in bones)


def _drifting_frames(cache: AnimationCache, play: Play) -> list[Finding] | None:
    """None if it turns out that the keys tell all, as when its drivers do not move it."""
    (owner,) = find_blocks(bpy.data.objects, play.objects)
    frames = np.arange(play.start, play.end, dtype=float)
    with posing_kept(cache, {owner, *disturbed_by_playing()}, set()), trial() as changes:
        _clear_pose(owner, changes)
        with staged(cache, play, play.start) as stage:
            if not any(pose.owner.object == owner for pose in stage.watched):
                return None
            subjects = _subjects(stage, owner)
            drift = _drift(partial(_rotations, stage, subjects), frames)
    assert play.action is not None
    findings = []
    for subject, angles in zip(subjects, drift, strict=True):
        shows = angles > games.VISIBLE_DRIFT
        property_name = RotationType.of(subject.subject.rotation_mode).property_name
        name = TrackId(*play.action, path_to(subject.bone, property_name))
        if shows.any() and not ((track := cache.read(name)) and games.exports_stepped(track)):
            findings += [
                Finding(
                    games.OFF_ITS_POSE, name, subject.name, frame, frame + 1, math.degrees(angle)
                )
                for frame, angle in zip(frames[shows].tolist(), angles[shows].tolist(), strict=True)
            ]
    return findings


def _clear_pose(owner: Object, changes: Trial) -> None:
    """As the exporter does before each clip."""
    for bone in owner.pose.bones if owner.pose else ():
        for name, rest in _REST_POSE.items():
            if getattr(bone, name)[:] != rest:
                changes.assign(bone, name, rest)


def _subjects(stage: Stage, owner: Object) -> list[RotationOwner]:
    """The object, then the bones that show and those above them, whose drift they inherit."""
    shown = [pose.owner for pose in stage.watched if pose.owner.object == owner]
    bones: list[Any] = [each.subject for each in shown if each.bone is not None]
    names = {each.name: None for bone in bones for each in (bone, *bone.parent_recursive)}
    return [RotationOwner(owner, name) for name in (None, *names)]


def _drift(rotations: Callable[[Array], Array], frames: Array) -> Array:
    """``(subjects, frames)``"""

    def measured(frames: Array, fractions: Array) -> Array:
        played = sample_frames(rotations, frames, fractions)
        poses: Array = components_last(played).reshape(-1, len(fractions), 4)
        drift = between_frames.drift(poses, fractions)
        return np.asarray(np.nan_to_num(drift).reshape(-1, len(frames)))

    drift = measured(frames, COARSE)
    closer = between_frames.needs_a_closer_look(drift, games.VISIBLE_DRIFT).any(axis=0)
    if closer.any():
        drift[:, closer] = measured(frames[closer], FINE)
    return drift


def _rotations(stage: Stage, subjects: list[RotationOwner], times: Array) -> Array:
    """``(4, subjects, times)``: quaternions in each one's parent."""
    played = stage.evaluated(subjects[0].object)
    bones = played.pose.bones if played.pose else ()
    # Each bone in its rig, the object in its parent, and the identity as the parent of the roots.
    matrices = np.tile(np.eye(4, dtype=np.float32), (len(times), len(bones) + 2, 1, 1))
    for row, time in enumerate(times.tolist()):
        stage.go_to(time)
        matrices[row, -2] = played.matrix_local.transposed()
        if bones:
            bones.foreach_get("matrix", matrices[row, :-2].ravel())
    place = {bone.name: index for index, bone in enumerate(bones)}
    own = [place[each.bone] for each in subjects if each.bone is not None]
    parents = [place[parent.name] if (parent := bones[i].parent) else -1 for i in own]
    axes = matrices[..., :3, :3].astype(float)
    return np.asarray(_relative(axes[:, [-1, *parents]], axes[:, [-2, *own]]).T)


def _relative(parent: Array, child: Array) -> Quaternions:
    """From ``(..., 3, 3)`` with the axes as rows. NaN where either is scaled to nothing."""
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        # The rows of the inverse, times the parent's volume.
        inverse = cross(np.roll(parent, -1, axis=-2), np.roll(parent, -2, axis=-2))
        relative = inverse @ child.swapaxes(-1, -2)
        shows = np.abs(np.linalg.det(child) * inner(inverse, parent)[..., 0]) > _NO_VOLUME
        return np.where(shows[..., None], core.from_matrix(relative), np.nan)
