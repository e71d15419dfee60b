"""Worker processes. Each runs Blender, so a file that crashes it takes nothing else down."""

import json
import subprocess
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self, TypeAlias

from . import signals

Message: TypeAlias = dict[str, Any]
# Blender prints to the same stream, so answers are marked.
MARK = b"quat-tools-answer:"
_START = (
    "import sys; sys.path.insert(0, {root!r}); from quat_tools.cli.worker import serve; serve()"
)
# Ctrl+C must reach only the parent, which tidies up. Windows has a way of its own to say so.
if sys.platform == "win32":
    _DETACHED: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _DETACHED: dict[str, Any] = {"start_new_session": True}
# On Windows Ctrl+C does not end a wait, so no wait is longer than this.
_WAIT_SECONDS = 0.1


def _command(blender: str) -> list[str]:
    start = _START.format(root=str(Path(__file__).resolve().parents[2]))
    if blender:
        options = ["--background", "--factory-startup", "--disable-autoexec"]
        return [blender, *options, "--python-expr", start]
    return [sys.executable, "-P", "-c", start]


class _Worker:
    def __init__(self, command: list[str]) -> None:
        self._command = command
        self._process: subprocess.Popen[bytes] | None = None
        self.retired = False

    def ask(self, task: Message) -> Message:
        if self._process is None:
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                **_DETACHED,
            )
        process, last_words = self._process, b""
        assert process.stdin is not None
        assert process.stdout is not None
        with suppress(OSError):
            if not self.retired:
                process.stdin.write(json.dumps(task).encode() + b"\n")
                process.stdin.flush()
                for line in process.stdout:
                    if line.startswith(MARK):
                        answer: Message = json.loads(line.removeprefix(MARK))
                        return answer
                    last_words = line.strip() or last_words
        self.stop()
        self._process = None
        cause = last_words.decode(errors="replace") or process.returncode
        return {"error": f"Blender crashed on it ({cause})"}

    def stop(self) -> None:
        if process := self._process:
            process.kill()
            process.wait()


class Pool:
    """Workers start when first needed, and are stopped as the `with` block ends."""

    def __init__(self, jobs: int, blender: str) -> None:
        self._workers = [_Worker(_command(blender)) for _ in range(jobs)]
        self._idle: SimpleQueue[_Worker] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._executor = ThreadPoolExecutor(jobs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with signals.held_back():
            self._executor.shutdown(wait=False, cancel_futures=True)
            for worker in self._workers:
                worker.retired = True
                worker.stop()
            self._executor.shutdown()

    def _work(self, task: Message) -> Message:
        worker = self._idle.get()
        try:
            return worker.ask(task)
        finally:
            self._idle.put(worker)

    def answers(self, tasks: Iterable[Message]) -> Iterator[Message]:
        """In the order of the tasks."""
        futures = deque(self._executor.submit(self._work, task) for task in tasks)
        while futures:
            if wait([futures[0]], _WAIT_SECONDS).done:
                yield futures.popleft().result()
