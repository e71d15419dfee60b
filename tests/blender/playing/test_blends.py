from tests.support.reports import assert_refused
from tests.support.rotations import turn
from tests.support.scenes import assert_plays, push_down, spaced, thing


def test_fix_all_may_shorten_a_blend_that_fix_signs_must_keep(run):
    owner, _ = thing(spaced([turn(10), -turn(50)]))
    push_down(owner, influence=0.5)
    assert_refused(run("fix_signs", scope="SCENE"), "by 180° at frame 11")
    run("fix_all", scope="SCENE")
    assert_plays(owner, [1, 11], [turn(5), turn(25)])
