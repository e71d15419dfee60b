from quat_tools.tracks.repairs.report import Report


def test_a_step_with_nothing_to_fix_is_named_only_if_no_step_did_anything():
    idle, busy = Report("Nothing to fix", False), Report("Fixed 1 spike in 1 track", True)
    assert idle.followed_by(busy).followed_by(idle).summary() == "Fixed 1 spike in 1 track"
    assert idle.followed_by(idle).summary() == "Nothing to fix"
