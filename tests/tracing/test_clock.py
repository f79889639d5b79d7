from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from switchboard.tracing import Span
from switchboard.tracing.clock import retime


def replay(start, seconds, recorded):
    return Span(
        "m", "model", parent="root", start=start, seconds=seconds, source="recorded", stamped_seconds=recorded
    )


def test_the_time_a_replay_took_is_cut_out():
    root, call = Span("graph", id="root", start=100, seconds=9), replay(101, 7, recorded=2)
    retime([root, call])
    assert (root.start, root.seconds, call.start, call.seconds) == (0, 4, 1, 2)


def test_a_quick_tool_beside_a_replayed_call_stays_quick():
    tool = Span("tool", "tool", parent="root", start=0.1, seconds=0.5)
    retime([Span("graph", id="root", seconds=1), replay(0.2, 0.1, recorded=30), tool])
    assert tool.seconds == approx(0.5)


@given(st.lists(st.tuples(st.floats(0, 5), st.floats(0, 5), st.floats(0.01, 60)), min_size=1, max_size=6))
def test_replays_follow_one_another_inside_the_run_however_they_overlapped(timings):
    # Distinct ends, as a clock gives.
    calls = [
        replay(start, seconds + n * 1.37e-4, recorded) for n, (start, seconds, recorded) in enumerate(timings)
    ]
    root = Span("graph", id="root", seconds=11)
    retime([root, *calls])
    reached = 0
    for call in sorted(calls, key=lambda call: call.start):
        assert call.start >= reached - 1e-6
        reached = call.end
    assert reached <= root.end + 1e-6
    assert [call.seconds for call in calls] == [recorded for *_, recorded in timings]
