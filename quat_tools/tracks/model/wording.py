"""Findings and counts in an animator's words."""

# Between these, in degrees, a whole number would say too little.
_NO_ANGLE, _TWO_DIGITS = 1e-5, 9.95


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def in_degrees(degrees: float) -> str:
    return f"{degrees:.2g}°" if _NO_ANGLE <= degrees < _TWO_DIGITS else f"{degrees:.0f}°"


def frame_text(frame: float) -> str:
    return f"{round(frame, 3) + 0:.3f}".rstrip("0").rstrip(".")


def frames_text(start: float, end: float) -> str:
    if start == end:
        return frame_text(start)
    return f"{frame_text(start)}{'–' if end >= 0 else ' to '}{frame_text(end)}"
