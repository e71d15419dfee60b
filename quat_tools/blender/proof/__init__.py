"""The proof by playback: only Blender, by playing the file, can say that an edit is safe.

`dependants` finds what may depend on an edit, `situations` the ways in which it can come to play,
`movement` what plays differently, and `judge` which edits are to blame.
"""

from .judge import Proposal, find_damage

__all__ = ["Proposal", "find_damage"]
