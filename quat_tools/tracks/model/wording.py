"""Findings and counts in an animator's words."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def in_degrees(degrees: float) -> str:
    return f"{degrees:.0f}°" if degrees >= 9.95 or degrees < 1e-5 else f"{degrees:.2g}°"


def frame_text(frame: float) -> str:
    return f"{round(frame, 3) + 0:.3f}".rstrip("0").rstrip(".")


def frames_text(start: float, end: float) -> str:
    if start == end:
        return frame_text(start)
    return f"{frame_text(start)}{'–' if end >= 0 else ' to '}{frame_text(end)}"
