"""Turn the signals that end a process into an exception, so that `finally` blocks tidy up."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Not every system has all of them.
_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
_SIGNALS = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
_SHELL_OFFSET = 128


class Stopped(BaseException):
    def __init__(self, number: int) -> None:
        self.exit_status = _SHELL_OFFSET + number


@contextmanager
def _handled_by(handler: Callable[[int], None]) -> Iterator[None]:
    before = {
        number: signal.signal(number, lambda number, _frame: handler(number))
        for number in _SIGNALS
        # `nohup` asks for SIGHUP to be ignored. SIGINT is taken in any case, because Blender has
        # a handler of its own, which would ignore the first Ctrl+C.
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, previous in before.items():
            # None stands for a handler that was not set from Python, and cannot be put back.
            signal.signal(number, signal.SIG_DFL if previous is None else previous)


@contextmanager
def raising() -> Iterator[None]:
    """The first signal raises `Stopped`. Later ones must not cut the tidying short."""
    stopping = False

    def stop(number: int) -> None:
        nonlocal stopping
        if not stopping:
            stopping = True
            raise Stopped(number)

    with _handled_by(stop):
        yield


@contextmanager
def deferred() -> Iterator[None]:
    """For steps that must not be left half done. A signal takes effect after the block."""
    received: list[int] = []
    try:
        with _handled_by(received.append):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])
