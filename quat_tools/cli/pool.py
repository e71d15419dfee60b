"""Worker processes. Each runs Blender, so a file that crashes it takes nothing else down.

Blender does not support Python threads, and on Windows nothing else can wait for several pipes.
So each worker prints to a temporary file, and the pool polls those.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeAlias

from . import signals
from .launching import worker_command

Message: TypeAlias = dict[str, Any]
# Blender prints to the same stream, so answers are marked.
MARK = b"quat-tools-answer:"
# Ctrl+C must reach only the parent, which tidies up. Windows has a way of its own to say so.
if sys.platform == "win32":
    _DETACHED: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _DETACHED: dict[str, Any] = {"start_new_session": True}
_POLL_SECONDS = 0.003


class _Worker:
    """One process, which takes one task at a time."""

    def __init__(self, command: list[str], scratch: Path) -> None:
        folder = Path(tempfile.mkdtemp(dir=scratch))
        # With factory settings, a refresh would uninstall the wheels of the user's extensions.
        environment = {**os.environ, "BLENDER_USER_EXTENSIONS": str(folder)}
        with (folder / "output").open("ab") as output:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=environment,
                **_DETACHED,
            )
        self._output = (folder / "output").open("rb")
        self._partial_line = self._last_line = b""

    def is_running(self) -> bool:
        return self._process.poll() is None

    def send(self, task: Message) -> None:
        assert self._process.stdin is not None
        self._last_line = b""
        # If the process has ended, `answer` says so.
        with suppress(OSError):
            self._process.stdin.write(json.dumps(task).encode() + b"\n")
            self._process.stdin.flush()

    def answer(self) -> Message | None:
        """None while it is still working."""
        # Asked before reading, so that nothing that it printed before it ended is missed.
        running = self.is_running()
        *lines, self._partial_line = (self._partial_line + self._output.read()).split(b"\n")
        for line in lines:
            if line.startswith(MARK):
                answer: Message = json.loads(line.removeprefix(MARK))
                return answer
            self._last_line = line.strip() or self._last_line
        if running:
            return None
        last_line = self._partial_line.strip() or self._last_line
        cause = last_line.decode(errors="replace") or self._process.returncode
        return {"error": f"Blender crashed on it ({cause})"}

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        assert self._process.stdin is not None
        with suppress(OSError):
            self._process.stdin.close()
        self._output.close()


class Pool:
    """Workers start when first needed, and are stopped as the `with` block ends."""

    def __init__(self, jobs: int, blender: str) -> None:
        self._jobs, self._command = jobs, worker_command(blender)
        self._workers: list[_Worker] = []

    def __enter__(self) -> Self:
        self._scratch = tempfile.TemporaryDirectory(
            prefix="quat-tools-", ignore_cleanup_errors=True
        )
        return self

    def __exit__(self, *_: object) -> None:
        with signals.deferred():
            for worker in self._workers:
                worker.stop()
            self._scratch.cleanup()

    def answers(self, tasks: Iterable[Message]) -> Iterator[Message]:
        """In the order of the tasks. Take all of them before asking for more."""
        waiting = deque(enumerate(tasks))
        busy: dict[_Worker, int] = {}
        answered: dict[int, Message] = {}
        for wanted in range(len(waiting)):
            while True:
                for worker in list(busy):
                    if (answer := worker.answer()) is not None:
                        answered[busy.pop(worker)] = answer
                while waiting and len(busy) < self._jobs:
                    worker = self._idle_worker(busy)
                    busy[worker], task = waiting.popleft()
                    worker.send(task)
                if wanted in answered:
                    break
                time.sleep(_POLL_SECONDS)
            yield answered.pop(wanted)

    def _idle_worker(self, busy: Container[_Worker]) -> _Worker:
        """A new one if none is idle. Those that have crashed are dropped."""
        for worker in [each for each in self._workers if each not in busy]:
            if worker.is_running():
                return worker
            worker.stop()
            self._workers.remove(worker)
        # A signal must not come between starting the process and listing it.
        with signals.deferred():
            self._workers.append(_Worker(self._command, Path(self._scratch.name)))
        return self._workers[-1]
