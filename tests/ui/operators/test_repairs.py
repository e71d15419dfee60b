from tests.support.scenes import kinds, thing, turns


def test_blender_does_not_remember_wide_turns(run):
    run("fix_signs", wide_turns=True)
    thing(turns(0, 200))
    run("fix_signs")
    assert kinds() == ["wide_turn"]
