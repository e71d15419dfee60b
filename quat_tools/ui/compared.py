"""The comparison on show, for the active object or bone."""

import hashlib
from dataclasses import dataclass, field

import numpy as np
from bpy.types import Context, ViewLayer

from ..blender.reading import AnimationCache, Subject, active_subject, path_to, users
from ..blender.reading.subjects import bone_name, owner_of
from ..tracks.analysis.compare import Comparison, Figures, Route
from ..tracks.analysis.orders import OrderScore, order_table
from ..tracks.model import RefusalError, RotationType, Track, TrackId
from ..tracks.model.curve import FIELDS, SELECTION
from .memo import Memo
from .settings import QuatToolsSettings, settings


@dataclass
class Compared:
    identity: tuple[object, ...] = ()
    track: TrackId | None = None
    comparison: Comparison | None = None
    reason: str = ""
    """Why there is no comparison."""
    own_order: bool = False
    fingerprint: bytes = b""
    made: Memo = field(default_factory=Memo)
    """What redraws made of this comparison; it goes when the comparison does."""
    orders: list[OrderScore] = field(default_factory=list)

    @property
    def is_delta(self) -> bool:
        return self.track is not None and self.track.path.startswith("delta_")

    def figures(self, frames: tuple[float, float]) -> dict[Route, Figures]:
        comparison = self.comparison
        assert comparison is not None
        return self.made.get(
            "figures", frames, lambda: {r: comparison.figures(r, frames) for r in Route}
        )

    def frames(self, context: Context, time: float) -> tuple[float, float]:
        """The range that the user chose, when the action is at `time`."""
        assert self.comparison is not None
        keys = self.comparison.key_times
        if settings(context).compare_range == "ACTION":
            return float(keys[0]), float(keys[-1])
        pair = int(self.comparison.segment_at(np.array(time)))
        return float(keys[pair]), float(keys[pair + 1])


def identify(subject: Subject, use: users.Use | None) -> tuple[object, ...]:
    return owner_of(subject).name_full, bone_name(subject), use and use.key.action.name_full


def shown_use(subject: Subject) -> users.Use | None:
    """The active action, or else the top NLA strip at the playhead."""
    owner = owner_of(subject)
    return users.active_use(owner) or users.top_strip(owner)


def action_time(context: Context, use: users.Use) -> float:
    assert context.scene is not None
    return float(use.to_action(np.array([context.scene.frame_current_final]))[0])


def active_track(cache: AnimationCache, subject: Subject) -> Track:
    use = shown_use(subject)
    slot = use and cache.slot(use.key)
    path = path_to(bone_name(subject), RotationType.of(subject.rotation_mode).property_name)
    for candidate in (path, f"delta_{path}"):
        if slot and candidate in slot.fcurves:
            return slot.read(candidate)
    raise RefusalError("it has no rotation keys")


def _fingerprint(track: Track, *extras: object) -> bytes:
    digest = hashlib.blake2b(repr((track.id, track.mode, extras)).encode())
    for channel, curve in track.playing.items():
        digest.update(repr((channel, curve.modifiers, curve.extrapolates)).encode())
        for name in FIELDS:
            if name not in SELECTION:
                digest.update(curve[name].tobytes())
    if len(track.playing) < track.type.size:
        digest.update(np.delete(track.context.rest(track), list(track.playing)).tobytes())
    return digest.digest()


def compare(view_layer: ViewLayer, chosen: QuatToolsSettings, previous: Compared) -> Compared:
    """Gives `previous` itself back unless the curves or the options have changed."""
    subject = active_subject(view_layer)
    if subject is None:
        return Compared(reason="No active object or bone")
    identity = identify(subject, shown_use(subject))
    with AnimationCache() as cache:
        try:
            track = active_track(cache, subject)
            fingerprint = _fingerprint(track, identity, chosen.euler_order, chosen.unwrap)
            if fingerprint == previous.fingerprint:
                return previous
            comparison = Comparison(track, chosen.euler_order, unwrap=chosen.unwrap)
        except RefusalError as refusal:
            return Compared(identity, reason=f"Nothing to compare on {subject.name}: {refusal}")
        own_order = track.type is RotationType.EULER
        orders = order_table(comparison.key_poses)
        return Compared(identity, track.id, comparison, "", own_order, fingerprint, orders=orders)
