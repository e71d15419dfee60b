import pytest

from tests.support.examples import TIMINGS
from tests.support.live import (
    EDITS,
    FRAMES,
    curves_of,
    degrees_between,
    key_at,
    select_only,
    update,
    walker,
)
from tests.support.reports import assert_done
from tests.support.scenes import findings, kinds, played, snapshot


@pytest.mark.parametrize("edit", ["re-pose", "retime", "delete"])
@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
def test_an_edit_that_nothing_follows_is_listed_with_its_degrees(run, mode, timing, edit):
    live, owner = walker(2, mode, "Live"), walker(2, mode)
    poses = played(owner, FRAMES)
    for each in (live, owner):
        select_only(each)
        run("rebuild_slerp", timing=timing, live=each == live)
        EDITS[edit](each, poses)
        edited = snapshot(curves_of(each))
        update()
    assert snapshot(curves_of(owner)) == edited
    (found,) = findings()
    assert (found.kind, found.severity, found.target) == ("stale_slerp", "WARNING", "Thing")
    assert found.degrees == pytest.approx(degrees_between(owner, live), rel=0.15)

    assert_done(run("fix_every", remedy="UPDATE"))
    assert (kinds(), degrees_between(owner, live) < 0.001) == ([], True)
    EDITS["re-pose the first"](owner, poses)
    update()
    assert kinds() == ["stale_slerp"]


def test_edits_that_leave_it_right_are_not_listed(run):
    owner = walker(2, "XYZ")
    run("rebuild_slerp", live=False)
    key_at(curves_of(owner)[0], 25).handle_right.y += 0.3
    assert kinds() == []
    EDITS["scale"](owner, None)
    assert kinds() == []


def test_converting_a_stale_track_does_not_make_it_clean(run):
    owner = walker(2, "XYZ")
    run("rebuild_slerp", live=False)
    EDITS["re-pose"](owner, played(owner, FRAMES))
    run("convert_mode", mode="QUATERNION")
    assert kinds() == ["stale_slerp"]
    assert_done(run("fix_every", remedy="UPDATE"))
    assert kinds() == []
