from thinkchain_tui.lab.graders.pinned import PinnedCall, SameResults
from thinkchain_tui.lab.graders.saved_run import Evidence, SavedRun

TOTAL = PinnedCall(1, "total", {}, contains=("15",))


def test_a_pinned_number_is_found_whole():
    assert TOTAL.mismatch("1500", is_error=False) and not TOTAL.mismatch("It is 15.", is_error=False)


def test_a_replay_that_ended_before_a_call_has_not_passed():
    grader = SameResults({1: TOTAL}, str)
    assert grader.failures(SavedRun([], {})) == []
    ended = SavedRun([], {}, evidence=Evidence(has_ended=True, unfinished="It broke off."))
    assert grader.failures(ended) == ["call 1, total, was not made. It broke off."]
