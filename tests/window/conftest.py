import os
import shutil

import pytest

from tests.window.launch import find_blender


@pytest.fixture(autouse=True)
def needs_a_window():
    if not (find_blender() and shutil.which("xvfb-run")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs xvfb-run, and BLENDER or blender on PATH"
        )
