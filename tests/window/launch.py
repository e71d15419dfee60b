"""Start a real Blender on a virtual screen, with the built extension to install."""

import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[2]
SLERP_BLUE = (87, 181, 232)


def find_blender():
    return os.environ.get("BLENDER") or shutil.which("blender")


def environment(work):
    return {
        **os.environ,
        "BLENDER_USER_RESOURCES": str(work / "user"),
        "QUAT_TOOLS_WORK": str(work),
    }


def build_zip(work):
    command = [sys.executable, ROOT / "tools" / "build.py", work / "quat_tools.zip"]
    subprocess.run(command, check=True, capture_output=True)


def run_scenario(work, script, name, size=(1400, 900)):
    # Everything goes through the work folder, which a Blender in a chroot can see too.
    for source in (Path(__file__).with_name("driver.py"), script):
        shutil.copy(source, work)
    build_zip(work)
    width, height = map(str, size)
    command = [
        *(
            "xvfb-run",
            "-a",
            "-s",
            f"-screen 0 {width}x{height}x24 -nocursor -fbdir {work}",
            find_blender(),
        ),
        *("--factory-startup", "--enable-event-simulate", "-p", "0", "0", width, height),
        *("--python", work / script.name, "--", name),
    ]
    done = subprocess.run(
        command,
        env=environment(work),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    # An exception in a draw method is only printed.
    assert "Traceback" not in done.stdout, done.stdout
    assert "SCENARIO FINISHED" in done.stdout, done.stdout


def read_screenshot(path):
    data = path.read_bytes()
    header = struct.unpack(">25I", data[:100])
    pixels = data[header[0] + 12 * header[19] :]
    return Image.frombytes("RGB", header[4:6], pixels, "raw", "BGRX", header[12])


def slerp_pixels(path):
    viewport = np.asarray(read_screenshot(path), int)[200:750, 60:1000]
    return np.abs(viewport - SLERP_BLUE).max(axis=2) < 12
