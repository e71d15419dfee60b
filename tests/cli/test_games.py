import json

from tests.cli.running import save
from tests.support import flipping
from tests.support.scenes import animate, new_object, thing, yaws


def test_game_findings_come_only_when_asked_and_constraints_only_when_played(command, tmp_path):
    thing(yaws(0, 2400), "XYZ", "Propeller", interpolation="LINEAR")
    camera = new_object("Camera", "XYZ")
    animate(camera, {1: (-6, 4, 0), 5: (7, 4, 0)}, "location")
    flipping.constrain(camera, "DAMPED_TRACK", new_object("Target"))
    path = save(tmp_path / "clips.blend")

    def checked(*options):
        done = command("check", "--json", *options, path)
        (file,) = json.loads(done.stdout)["files"]
        return done.returncode, file["played"], [(f["kind"], f["target"]) for f in file["findings"]]

    strobe = ("strobe", "Propeller")
    assert checked("--keys-only") == (0, False, [("wide_turn", "Propeller")])
    assert checked("--game", "--keys-only") == (0, False, [strobe])
    assert checked("--game") == (0, True, [strobe, ("export_drift", "Camera")])
