import subprocess

import pytest

from tests.cli.running import COMMAND, ENVIRONMENT, save
from tests.support.rotations import turn
from tests.support.scenes import spaced, thing


@pytest.fixture
def command(tmp_path):
    def call(*arguments, **environment):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            cwd=tmp_path,
            env=ENVIRONMENT | environment,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert "Traceback" not in done.stderr
        return done

    return call


@pytest.fixture
def flipped(tmp_path, empty_file):
    thing(spaced([turn(0), -turn(68), -turn(268)]))
    return save(tmp_path / "shots" / "flipped.blend")
