"""Assertions on the `Report` that the `run` fixture gives."""

import re


def assert_done(report):
    """Something changed, and nothing was left or warned of."""
    assert report.changed
    assert (report.skipped, report.unfinished, report.warnings) == ((), (), ())


def assert_idle(report):
    """There was nothing to do."""
    assert (report.changed, report.skipped, report.unfinished) == (False, (), ())


def assert_skipped(report, reason, target="Thing"):
    """This one was left whole, and no other."""
    assert [skip.target for skip in report.skipped] == [target]
    assert reason in report.skipped[0].reason


def assert_refused(report, reason, target="Thing"):
    """This one was left whole, and there was nothing else to do."""
    assert_skipped(report, reason, target)
    assert not report.changed


def assert_warned(report, subject):
    """Everything was done, with one warning."""
    assert (report.changed, report.skipped, len(report.warnings)) == (True, (), 1)
    assert subject in report.warnings[0]


def unfitted(report):
    """A list of the first segment that a rebuild of one track could not fit, and their number."""
    left = (*report.skipped, *report.unfinished)
    if not left:
        return [], 0
    (skip,) = left
    found = re.search(r"at (\d+)–(\d+)(?: \(and (\d+) more\))? cannot be fitted", skip.reason)
    assert found, skip.reason
    start, end, more = map(int, found.groups("0"))
    return [(start, end)], 1 + more
