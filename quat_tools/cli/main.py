"""Run a command. This process only hands out files and prints; the workers run Blender."""

import json
import os
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from . import inputs, printing, signals
from .arguments import parser
from .inputs import Item, UsageError
from .pool import Message, Pool
from .printing import say
from .writing import Writer

CLEAN, ERRORS_FOUND, FAILED = 0, 1, 2
_PRINTERS = {
    "check": printing.checked,
    "fix": printing.repaired,
    "rebuild": printing.repaired,
    "clean": printing.repaired,
    "compare": printing.compared,
}


def main(arguments: list[str], blender: str = "") -> int:
    """`blender` is the program for the workers; without it they use the `bpy` module."""
    try:
        options = parser("blender -c quat_tools" if blender else "quat-tools").parse_args(arguments)
    except SystemExit as stop:
        return int(stop.code or 0)
    with signals.raising():
        try:
            status = (_demo if options.command == "demo" else _batch)(options, blender)
            sys.stdout.flush()
        except BrokenPipeError:
            # The reader has gone, as `head` does. Without this, Python complains again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return FAILED
        except (UsageError, OSError) as error:
            say(str(error), sys.stderr)
            return FAILED
        except signals.Stopped as stop:
            # After SIGHUP there may be no terminal to write to.
            with suppress(OSError):
                say("Stopped. Files that were not listed have not been written.", sys.stderr)
            return stop.exit_status
    return status


def _demo(options: Namespace, blender: str) -> int:
    folder = options.output or Path(tempfile.mkdtemp(prefix="quat-tools-demo-"))
    with Pool(1, blender) as pool:
        (answer,) = pool.answers([{"command": "demo", "folder": str(inputs.absolute(folder))}])
    _print_traceback(answer)
    if answer["error"]:
        raise UsageError(f"{folder}: {answer['error']}")
    for line in answer["lines"]:
        say(line)
    return CLEAN


def _batch(options: Namespace, blender: str) -> int:
    writes = hasattr(options, "dry_run")
    if writes and not (options.output or options.dry_run):
        need = "needs --output or --dry-run: it never changes its input"
        raise UsageError(f"{options.command} {need}")
    items = inputs.items(options.paths, options.output if writes else None)
    shared = {k: value for k, value in vars(options).items() if k not in ("paths", "output")}
    pool = Pool(min(options.jobs, len(items)), blender)
    if writes:
        with Writer(items, shared) as writer, pool:
            return _report_all(items, writer.answers(pool), options)
    tasks = [{**shared, "source": str(inputs.absolute(item.source))} for item in items]
    with pool:
        return _report_all(items, zip(items, pool.answers(tasks), strict=True), options)


def _report_all(
    items: Sequence[Item], answers: Iterable[tuple[Item, Message]], options: Namespace
) -> int:
    """Text comes as the answers do. JSON comes at the end, in the order of the items."""
    listed = "tracks" if options.command == "compare" else "findings"
    status, documents = CLEAN, {}
    try:
        printing.progress_bar(0, len(items))
        for done, (item, answer) in enumerate(answers, 1):
            printing.progress_bar(len(items), len(items))
            _print_traceback(answer)
            document = {"path": str(item.source), "error": None, listed: [], **answer}
            status = max(status, _report(document, options))
            if options.json:
                documents[item] = document
            printing.progress_bar(done, len(items))
    finally:
        printing.progress_bar(len(items), len(items))
    if options.json:
        print(json.dumps({"files": [documents[item] for item in items]}, indent=1))
    return status


def _print_traceback(answer: Message) -> None:
    """It is for the console, so it is taken out of the answer."""
    for line in answer.pop("traceback", "").splitlines():
        say(line, sys.stderr)


def _report(document: Message, options: Namespace) -> int:
    if problem := document["error"] or document.get("warning"):
        say(f"{document['path']}: {problem}", sys.stderr)
    if document["error"]:
        return FAILED
    if not options.json:
        for line in _PRINTERS[options.command](document):
            say(line)
        for line in printing.ignored(document) if getattr(options, "show_ignored", False) else ():
            say(line)
    errors = any(finding["severity"] == "error" for finding in document.get("findings", ()))
    return ERRORS_FOUND if errors else CLEAN
