"""Run a command. This process only hands out files and prints; the workers run Blender."""

import json
import os
import signal
import sys
import tempfile
from argparse import Namespace
from contextlib import closing, suppress
from pathlib import Path

from . import paths, pool, printing
from .arguments import parser
from .paths import Item, UsageError
from .pool import Message
from .printing import say

CLEAN, ERRORS_FOUND, FAILED, INTERRUPTED = 0, 1, 2, 130
_PRINTERS = {
    "check": printing.checked,
    "fix": printing.repaired,
    "rebuild": printing.repaired,
    "compare": printing.compared,
}


def main(arguments: list[str], blender: str = "") -> int:
    """`blender` is the program for the workers; without it they use the `bpy` module."""
    try:
        options = parser("blender -c quat_tools" if blender else "quat-tools").parse_args(arguments)
    except SystemExit as stop:
        return int(stop.code or 0)
    # Blender has a handler of its own, which would ignore the first Ctrl+C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        status = _demo(options, blender) if options.command == "demo" else _batch(options, blender)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as `head` does. Without this, Python complains again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except (UsageError, OSError) as error:
        say(str(error), sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        say("Stopped. Files that were not listed have not been written.", sys.stderr)
        return INTERRUPTED
    return status


def _demo(options: Namespace, blender: str) -> int:
    folder = options.output or Path(tempfile.mkdtemp(prefix="quat-tools-demo-"))
    (answer,) = pool.answers([{"command": "demo", "folder": str(folder.absolute())}], 1, blender)
    if answer["error"]:
        raise UsageError(f"{folder}: {answer['error']}")
    for line in answer["lines"]:
        say(line)
    return CLEAN


def _draft(item: Item, options: Namespace) -> Path | None:
    """Beside the output, so that relative links suit it and the final rename is atomic."""
    if item.output is None or options.dry_run:
        return None
    output = item.output.absolute()
    return output.with_name(f".{output.name}.{os.getpid()}.blend")


def _batch(options: Namespace, blender: str) -> int:
    writes = hasattr(options, "dry_run")
    if writes and not (options.output or options.dry_run):
        raise UsageError(
            f"{options.command} needs --output or --dry-run: it never changes its input"
        )
    items = paths.items(options.paths, options.output if writes else None)
    drafts = [_draft(item, options) for item in items]
    shared = {
        name: value for name, value in vars(options).items() if name not in ("paths", "output")
    }
    tasks = [
        {**shared, "source": os.path.abspath(item.source), "draft": draft and str(draft)}  # noqa: PTH100
        for item, draft in zip(items, drafts, strict=True)
    ]
    status, documents = CLEAN, []
    try:
        printing.progress_bar(0, len(items))
        with closing(pool.answers(tasks, options.jobs, blender)) as answers:
            for done, (item, draft, answer) in enumerate(
                zip(items, drafts, answers, strict=True), 1
            ):
                listed = "tracks" if options.command == "compare" else "findings"
                document = {"path": str(item.source), "error": None, listed: [], **answer}
                if writes:
                    _publish(document, draft, item.output)
                printing.progress_bar(len(items), len(items))
                status = max(status, _report(document, options))
                documents += [document] * options.json
                printing.progress_bar(done, len(items))
    finally:
        printing.progress_bar(len(items), len(items))
        for draft in filter(None, drafts):
            # Blender itself saves to a name with an @, and renames that.
            for leftover in (draft, draft.with_name(draft.name + "@")):
                with suppress(OSError):
                    leftover.unlink()
    if options.json:
        print(json.dumps({"files": documents}, indent=1))
    return status


def _publish(document: Message, draft: Path | None, output: Path | None) -> None:
    document["output"] = None
    if draft and output and not document["error"]:
        try:
            draft.replace(output)
            document["output"] = str(output)
        except OSError as error:
            document["error"] = f"cannot write {output} ({error.strerror})"


def _report(document: Message, options: Namespace) -> int:
    if problem := document["error"] or document.get("warning"):
        say(f"{document['path']}: {problem}", sys.stderr)
    if document["error"]:
        return FAILED
    if not options.json:
        for line in _PRINTERS[options.command](document):
            say(line)
    errors = any(finding["severity"] == "error" for finding in document.get("findings", ()))
    return ERRORS_FOUND if errors else CLEAN
