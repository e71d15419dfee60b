"""Findings and counts in an animator's words."""

from collections.abc import Callable

from .findings import Finding, Kind

NOUNS = {
    Kind.SIGN_FLIP: "sign flip",
    Kind.WIDE_TURN: "wide turn",
    Kind.INVALID_KEY: "invalid key",
    Kind.NON_UNIT: "uneven key length",
    Kind.EULER_FLIP: "Euler flip",
    Kind.GIMBAL_LOCK: "gimbal lock",
    Kind.IGNORED_CURVES: "ignored track",
    Kind.BLEND_FLIP: "blend flip",
    Kind.LOOP_SEAM: "loop seam",
    Kind.POP: "pop",
}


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


def place(finding: Finding) -> str:
    return f"{finding.target}, {frames_text(finding.start, finding.end)}"


def fault(finding: Finding, angle: Callable[[float], str] = in_degrees) -> str:
    return finding.message.format(
        degrees=angle(finding.degrees), expected=angle(finding.expected), name=finding.name
    )


def describe(finding: Finding) -> str:
    return f"{place(finding)}: {fault(finding)}"
