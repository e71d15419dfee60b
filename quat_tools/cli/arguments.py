"""The commands and their options."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

_INPUTS = ".blend, .bvh, .fbx, .glb or .gltf files, or folders"


def _jobs(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def _tolerance(text: str) -> float:
    if not 0.001 <= float(text) <= 180:
        raise ArgumentTypeError("must be from 0.001 to 180 degrees")
    return float(text)


def parser(program: str) -> ArgumentParser:
    root = ArgumentParser(program, description="Find and fix rotation faults in animation.")
    commands = root.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> Callable[..., object]:
        """Gives the function that adds an option to it."""
        add = commands.add_parser(name, help=summary, description=summary).add_argument
        add("paths", nargs="+", type=Path, metavar="FILE", help=_INPUTS)
        add("--jobs", type=_jobs, default=1, metavar="N", help="files at a time (default: 1)")
        add("--json", action="store_true", help="print one JSON document")
        return add

    def writing_command(name: str, summary: str) -> Callable[..., object]:
        add = command(name, summary)
        # Kept as text, because a Path drops the separator at the end that marks a folder.
        add("--output", metavar="OUT", help="a file, or a folder for many or if it ends in /")
        add("--dry-run", action="store_true", help="report, but write nothing")
        add("--wide-turns", action="store_true", help="also shorten turns that may be deliberate")
        return add

    summary = "build a scene with typical faults, then check and fix it"
    demo = commands.add_parser("demo", help=summary).add_argument
    demo("--output", type=Path, metavar="FOLDER", help="default: a new temporary folder")
    add = command("check", "list the faults; exit 1 if any is an error")
    add("--keys-only", action="store_true", help="do not play the rigs to look for flips")
    add("--game", action="store_true", help="also check the actions as clips for a game engine")
    add("--show-ignored", action="store_true", help="also list what was ignored in the sidebar")
    writing_command("fix", "apply the safe repairs to a copy")
    add = writing_command("rebuild", "rebuild the curves of a copy as slerp")
    add(
        "--timing",
        type=lambda text: text.lower().replace("_", "-"),
        choices=("constant-speed", "keep-easing", "smooth"),
        default="constant-speed",
    )
    add("--tolerance", type=_tolerance, default=0.05, metavar="DEGREES", help="default: 0.05")
    add = writing_command("clean", "fix the flips and pops of a copy, and reduce its keys")
    add("--tolerance", type=_tolerance, default=0.5, metavar="DEGREES", help="default: 0.5")
    add("--denoise", action="store_true", help="also remove jitter, before reducing the keys")

    add = command("compare", "compare each track's played, slerp and Euler paths")
    add(
        "--order",
        type=str.upper,
        choices=("XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"),
        default="XYZ",
        help="for tracks that are not Euler tracks (default: XYZ)",
    )
    add("--unwrap", action="store_true", help="keep converted angles continuous")
    return root
