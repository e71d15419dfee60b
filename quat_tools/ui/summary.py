"""What a scan found, in one sentence. It never says "clean" of more than was read."""

from collections.abc import Collection
from typing import NamedTuple

from ..tracks.checks.finding import Finding
from ..tracks.model import counted


class Scanned(NamedTuple):
    scope: str
    actions: Collection[str]
    """Those that have tracks in the scope."""
    has_selection: bool
    only_some_bones: bool
    is_rigged: bool
    only_other_actions: bool
    """Whether the selection has rotation keys, but none in an active action."""

    @property
    def name(self) -> str:
        actions = self.actions
        return next(iter(actions)) if len(actions) == 1 else counted(len(actions), "action")


def without_findings(scanned: Scanned) -> str:
    if not scanned.actions:
        return _without_keys(scanned)
    if scanned.only_some_bones:
        bones = "selected bones' keys" if scanned.is_rigged else "selected bones"
        return f"The {bones} are clean in {scanned.name}"
    if scanned.is_rigged:
        return f"The keys of {scanned.name} are clean"
    return f"{scanned.name} {'is' if len(scanned.actions) == 1 else 'are'} clean"


def _without_keys(scanned: Scanned) -> str:
    if scanned.scope in ("SCENE", "FILE"):
        return f"No rotation keys in this {scanned.scope.lower()}"
    if not scanned.has_selection:
        return "Nothing is selected"
    if scanned.only_other_actions:
        return "No rotation keys in the active action"
    return "No selected bone has rotation keys" if scanned.only_some_bones else "No rotation keys"


def of_other_errors(scanned: Scanned, errors: Collection[Finding]) -> str:
    """Those of the selected rigs that lie outside the scope, if any."""
    if not errors:
        return ""
    kinds = {finding.kind for finding in errors}
    only_noun = next(iter(kinds)).noun if len(kinds) == 1 else "error"
    noun = "flip" if all(kind.is_flip for kind in kinds) else only_noun
    actions = {finding.track.action for finding in errors}
    if actions.isdisjoint(scanned.actions):
        return f"{counted(len(errors), noun)} in {counted(len(actions), 'other action')}"
    return f"{counted(len(errors), noun)} elsewhere in the rig"
