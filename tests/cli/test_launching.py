"""Workers find the package as the command did, and import nothing else from the working folder."""

import shutil
import subprocess

from tests.cli.running import COMMAND, ENVIRONMENT, documents
from tests.support.scenes import ROOT


def test_a_clone_that_is_not_installed_starts_its_own_workers(flipped, tmp_path):
    clone = tmp_path / "clone"
    shutil.copytree(ROOT / "quat_tools", clone / "quat_tools")
    # Tells this copy's worker from that of an installed package.
    with (clone / "quat_tools/cli/worker.py").open("a") as worker:
        worker.write("\nPath('started').touch()\n")
    done = subprocess.run(
        [*COMMAND, "check", "--json", flipped],
        cwd=clone,
        env={name: value for name, value in ENVIRONMENT.items() if name != "PYTHONPATH"},
        capture_output=True,
    )
    assert len(documents(done)[str(flipped)]["findings"]) == 2
    assert (clone / "started").exists()


def test_workers_run_no_script_from_the_working_folder(command, flipped, tmp_path):
    (tmp_path / "bpy.py").write_text("raise SystemExit('the wrong bpy')")
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    done = command("check", "--json", flipped, TMPDIR=str(temporary))
    assert len(documents(done)[str(flipped)]["findings"]) == 2
    assert list(temporary.glob("quat-tools*")) == []
