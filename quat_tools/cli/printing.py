"""Answers as text for people."""

import sys
from collections import Counter
from collections.abc import Iterator
from typing import TextIO

from .pool import Message

_BAR_WIDTH = 30


def say(text: str, stream: TextIO | None = None) -> None:
    """A name may hold anything, so what a terminal would act on is spelled out instead."""
    plain = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    print(plain.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def progress_bar(done: int, total: int) -> None:
    """Shown on a terminal only, until it is cleared with `done == total`."""
    if total > 1 and sys.stderr.isatty():
        bar = f"[{'#' * (_BAR_WIDTH * done // total):{_BAR_WIDTH}}] {done}/{total} files"
        sys.stdout.flush()
        shown = bar if done < total else " " * len(bar)
        print(f"\r{shown}\r", end="", file=sys.stderr, flush=True)


def _counts(findings: list[Message]) -> str:
    counts = Counter(finding["severity"] for finding in findings)
    return ", ".join(f"{n} {name}{'s' * (n != 1)}" for name, n in counts.items())


def _findings(findings: list[Message]) -> Iterator[str]:
    for finding in findings:
        action = f"{finding['action']} › " if finding["action"] else ""
        yield f"  {finding['severity']:8}{finding['kind']:15}{action}{finding['text']}"


def _skipped(answer: Message) -> Iterator[str]:
    for label, field in (("left alone", "skipped"), ("partly done", "unfinished")):
        for skip in answer.get(field, ()):
            yield f"  {label}: {skip['action']} › {skip['target']}: {skip['reason']}"


def checked(answer: Message) -> Iterator[str]:
    clean = "clean" if answer["played"] else "the keys are clean"
    ignored = f"{len(answer['ignored'])} ignored" if answer["ignored"] else ""
    found = ", ".join(filter(None, (_counts(answer["findings"]), ignored)))
    yield f"{answer['path']}: {found or clean}"
    yield from _findings(answer["findings"])


def ignored(answer: Message) -> Iterator[str]:
    return _findings([{**finding, "severity": "ignored"} for finding in answer["ignored"]])


def repaired(answer: Message) -> Iterator[str]:
    yield f"{answer['path']}: {answer['summary']}"
    yield from _skipped(answer)
    if answer["wide_turns_kept"]:
        yield f"  wide turns kept: {answer['wide_turns_kept']} (--wide-turns shortens them)"
    if answer["findings"]:
        yield f"  still found: {_counts(answer['findings'])}"
    yield from _findings([f for f in answer["findings"] if f["severity"] == "error"])
    if answer["output"]:
        yield f"  saved as {answer['output']} in Blender {answer['blender']} format"
    else:
        yield "  dry run: nothing was written"


def compared(answer: Message) -> Iterator[str]:
    units = "degrees, and degrees a frame" if answer["tracks"] else "no track has two keys"
    yield f"{answer['path']}: {units}"
    for track in answer["tracks"]:
        yield f"  {track['action']} › {track['target']} (best Euler order: {track['best_order']})"
        headings = ("travel", "fastest", "slowest", "off slerp", "at frame")
        yield " " * 14 + "".join(f"{heading:>11}" for heading in headings)
        for name, path in track["paths"].items():
            label = f"{name} {track['euler_order']}" if name == "euler" else name
            figures = [track[f"{name}_degrees"], *path.values()]
            shown = figures if path["deviation_degrees"] else figures[:-1]
            yield f"    {label:10}" + "".join(f"{figure:11.1f}" for figure in shown)
    yield from _skipped(answer)
