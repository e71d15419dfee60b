"""Signals, unexpected errors, and the end of a script."""

import os
import signal
import subprocess
import sys
import time

import pytest

from tests.cli.running import COMMAND, ENVIRONMENT, documents
from tests.support.scenes import ROOT

PATIENCE_SECONDS = 60


def python(script, *arguments, **environment):
    return subprocess.run(
        [sys.executable, "-c", script, *arguments],
        env=ENVIRONMENT | environment,
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )


@pytest.fixture
def stuck_run(flipped, tmp_path):
    """Start a fix that has saved one draft, and waits for ever to read a named pipe."""
    stuck, out = tmp_path / "stuck.blend", tmp_path / "out"
    os.mkfifo(stuck)
    pipes = []
    # If the tests themselves run under nohup, the command would inherit that and ignore SIGHUP.
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)

    def start(*wrapper, **streams):
        arguments = ["fix", stuck, flipped, "--output", out, "--jobs", "2"]
        process = subprocess.Popen([*wrapper, *COMMAND, *arguments], env=ENVIRONMENT, **streams)
        pipes.append(stuck.open("wb", buffering=0))
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not list(out.glob(".*.blend")):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return process, pipes[0]

    yield start
    signal.signal(signal.SIGHUP, inherited)
    pipes[0].close()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_the_workers_and_leaves_no_file(stuck_run, tmp_path, number):
    process, pipe = stuck_run(stderr=subprocess.PIPE)
    process.send_signal(number)
    said = process.communicate(timeout=PATIENCE_SECONDS)[1]
    with pytest.raises(BrokenPipeError):
        pipe.write(b"nobody is reading")
    assert (process.returncode, said.count(b"\n")) == (128 + number, 1)
    assert list((tmp_path / "out").iterdir()) == []


def test_a_closed_terminal_and_a_second_signal_leave_no_file(stuck_run, tmp_path):
    screen, terminal = os.openpty()
    process, _ = stuck_run(stdout=terminal, stderr=terminal)
    os.close(screen), os.close(terminal)
    process.send_signal(signal.SIGHUP)
    process.send_signal(signal.SIGTERM)
    process.wait(PATIENCE_SECONDS)
    assert list((tmp_path / "out").iterdir()) == []


def test_nohup_is_respected(stuck_run, tmp_path):
    process, pipe = stuck_run("nohup", stdout=subprocess.DEVNULL)
    process.send_signal(signal.SIGHUP)
    pipe.close()
    assert process.wait(PATIENCE_SECONDS) == 2
    assert (tmp_path / "out/flipped.blend").exists()


def test_an_unexpected_error_gives_its_line_and_its_traceback(flipped):
    script = """from quat_tools import cli
from quat_tools.cli import launching
sabotage = "from quat_tools.blender.operations import scanning; del scanning.scan_all; "
launching._SERVE = sabotage + launching._SERVE
cli.run()"""
    done = python(script, "check", "--json", flipped)
    first, *_, last = done.stderr.splitlines()
    assert (done.returncode, first) == (2, "Traceback (most recent call last):")
    assert last.startswith(f"{flipped}: it could not be processed (AttributeError")
    assert documents(done)[str(flipped)].keys() == {"path", "error", "findings"}


@pytest.mark.parametrize(
    "start",
    [
        "import quat_tools; quat_tools.register()",
        "import quat_tools as q; q.register(); q.unregister(); q.register()",
        "bpy.ops.preferences.addon_enable(module='bl_ext.user_default.quat_tools')",
    ],
)
def test_a_script_that_registers_the_add_on_can_simply_end(tmp_path, start):
    (tmp_path / "extensions/user_default").mkdir(parents=True)
    (tmp_path / "extensions/user_default/quat_tools").symlink_to(ROOT)
    script = f"import bpy\n{start}\nbpy.ops.quat_tools.add_example()\nbpy.ops.quat_tools.fix_all()"
    done = python(script, BLENDER_USER_RESOURCES=str(tmp_path))
    assert (done.returncode, done.stderr, "Traceback" in done.stdout) == (0, "", False)
