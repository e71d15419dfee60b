"""Worker processes. Each runs Blender, so a file that crashes it takes nothing else down."""

import json
import subprocess
import sys
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeAlias

Message: TypeAlias = dict[str, Any]
# Blender prints to the same stream, so answers are marked.
MARK = b"quat-tools-answer:"
_START = (
    "import sys; sys.path.insert(0, {root!r}); from quat_tools.cli.worker import serve; serve()"
)


def _command(blender: str) -> list[str]:
    start = _START.format(root=str(Path(__file__).resolve().parents[2]))
    if blender:
        return [
            blender,
            "--background",
            "--factory-startup",
            "--disable-autoexec",
            "--python-expr",
            start,
        ]
    return [sys.executable, "-P", "-c", start]


class _Worker:
    def __init__(self, command: list[str]) -> None:
        self._command = command
        self._process: subprocess.Popen[bytes] | None = None
        self.retired = False

    def ask(self, task: Message) -> Message:
        if self._process is None:
            # In a session of its own, so that Ctrl+C reaches only the parent, which tidies up.
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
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


def answers(tasks: Sequence[Message], jobs: int, blender: str) -> Generator[Message, None, None]:
    """In the order of the tasks. Closing the iterator stops every worker."""
    workers = [_Worker(_command(blender)) for _ in range(min(jobs, len(tasks)))]
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def work(task: Message) -> Message:
        worker = idle.get()
        try:
            return worker.ask(task)
        finally:
            idle.put(worker)

    executor = ThreadPoolExecutor(len(workers))
    try:
        yield from executor.map(work, tasks)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.retired = True
            worker.stop()
        executor.shutdown()
