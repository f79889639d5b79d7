import io
import subprocess
import sys
from itertools import combinations

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from langgraph.graph import START, MessagesState, StateGraph
from PIL import Image
from switchboard.errors import SwitchboardError
from switchboard.tracing import Run, Span, attach_score, trace
from switchboard.ui import bar_chart, bar_panels, draw, show_run, show_timeline, show_tree, usage_table
from switchboard.ui.layout import arrange
from switchboard.ui.traces import run_card, span_tree, timeline, timeline_html
from traced import agent, supervised

AWKWARD = r"<img src=x> costs $5 \frac{ or $6"  # not valid as a formula, so matplotlib would raise


def test_two_replays_print_the_same(capsys):
    shown = []
    for _ in range(2):
        run = trace(supervised(), "Why?")
        for show in (show_run, show_tree, show_timeline):
            show(run)
        views = [run_card(run), span_tree(run), usage_table(run)]
        shown.append([capsys.readouterr().out, repr(run), repr(views), [v._repr_html_() for v in views]])
    assert shown[0] == shown[1]
    assert shown[0][0].count("4 model calls (recorded)") == 3
    assert "Sources: May bill [bill-May]\nWorkers: billing\nTools: get_bill(month='May')" in shown[0][0]


def test_the_tree_shows_nesting_scores_and_where_an_error_began():
    run = trace(agent(ValueError("no luck")), "Hi")
    attach_score(run, "complete", 0, "no answer")
    assert repr(span_tree(run)).splitlines() == [
        "1 model call (scripted), 0 tokens in, 0 out",
        "billing  ✗",
        "│  ★ complete 0.00  no answer",
        "└─ model call  ✗ ValueError: no luck",
    ]
    assert "Status: failed\nError: ValueError: no luck" in repr(run_card(run))


def test_user_text_stays_text():
    run = trace(agent(AWKWARD, name=AWKWARD), AWKWARD)
    for view in (run_card(run), span_tree(run), usage_table(run), usage_table(run).T):
        html = view._repr_html_()
        assert "<img" not in html and "&lt;img" in html
        assert "$" not in html.replace("<span>$</span>", "")
    assert AWKWARD in timeline(run).alt
    assert AWKWARD in bar_chart({AWKWARD: {AWKWARD: 1}}, label=AWKWARD, title=AWKWARD).alt


def test_the_usage_table_adds_up_and_an_unknown_cost_stays_unknown():
    known = Run(model_calls=2, recorded_calls=2, prompt_tokens=1000, model_seconds=1.5)
    table = usage_table(
        {"two": [known, known], "other": Run(model_calls=1, cost=None)}, priced_as="gpt-4o", total=True
    )
    assert table["model calls"].tolist() == [4, 1, 5]
    assert table["replies"].tolist() == ["recorded", "live", "4 recorded, 1 live"]
    assert table.loc["two", "on gpt-4o ($)"] == pytest.approx(0.005)
    assert repr(table).count("unknown") == 2


def test_a_drawing_is_a_small_opaque_png_with_its_edges_as_text():
    picture = draw(supervised(others=["technical", "plans", "account", "escalation", "refusal"]))
    data, metadata = picture._repr_mimebundle_()
    assert "supervisor may go to END, account, billing, escalation, plans" in data["text/plain"]
    assert metadata["image/png"]["alt"] == data["text/plain"]
    assert len(picture.png) < 40_000
    assert min(Image.open(io.BytesIO(picture.png)).convert("RGBA").getpixel((0, 0))) == 255


def test_loops_labels_and_subgraphs_are_drawn():
    builder = StateGraph(MessagesState).add_node("billing", agent("Hi")).add_node("$x^$", lambda _: {})
    builder.add_edge(START, "billing").add_edge("billing", "$x^$")
    builder.add_conditional_edges("$x^$", lambda _: "a", {AWKWARD: "$x^$", "back": "billing"})
    assert "$x^$ may go to $x^$, " in draw(builder.compile()).alt
    assert "billing:model" in draw(builder.compile(), xray=True).alt
    with pytest.raises(SwitchboardError, match="compile"):
        draw(builder)


def test_drawing_a_graph_does_not_load_matplotlib():
    code = """import sys
from langgraph.graph import MessagesState, StateGraph
from switchboard.ui import draw
draw(StateGraph(MessagesState).add_node("a", lambda _: {}).set_entry_point("a").compile())
print("matplotlib" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize("target", ["a", "b", "__end__"])
def test_a_long_label_stays_inside_the_drawing(target):
    builder = (
        StateGraph(MessagesState).add_node("a", lambda _: {}).add_node("b", lambda _: {}).set_entry_point("a")
    )
    builder.add_conditional_edges(
        "a", lambda _: "b", {"W" * 40: target} | ({} if target == "b" else {"b": "b"})
    )
    image = Image.open(io.BytesIO(draw(builder.compile()).png)).convert("L")
    left, top, right, bottom = image.point(lambda grey: 255 * (grey < 200)).getbbox()
    assert min(left, top, image.width - right, image.height - bottom) > 5


@given(st.lists(st.permutations("abcdef").map(lambda nodes: tuple(nodes[:2])), unique=True, max_size=9))
def test_in_any_graph_no_boxes_overlap_and_no_edge_runs_through_one(edges):
    widths = dict(zip("abcdef", [50, 120, 46, 80, 60, 200], strict=True))
    layout = arrange(widths, edges)
    assert all(layout.row[source] != layout.row[target] for source, target in edges)
    for one, other in combinations(layout.x, 2):
        if layout.row[one] == layout.row[other]:
            assert abs(layout.x[one] - layout.x[other]) > (widths.get(one, 0) + widths.get(other, 0)) / 2


def test_a_charts_text_gives_every_value_and_interval():
    chart = bar_panels(
        {
            "Accuracy": pd.Series({"team": 0.85, "single": None}),
            "Tokens": pd.DataFrame({"in": {"team": 1200}}),
        },
        intervals={"Accuracy": {"team": (0.7, 0.93)}},
        percent=["Accuracy"],
    )
    assert chart.alt.splitlines()[1:] == [
        "Accuracy:",
        "  team: 85% (70% to 93%)",
        "  single: n/a",
        "Tokens:",
        "  team, in: 1,200",
    ]


@pytest.mark.parametrize(("values", "cause"), [({}, "nothing"), ([1], "a name"), ({"a": "1"}, "a number")])
def test_a_chart_names_what_is_wrong_with_its_values(values, cause):
    with pytest.raises(SwitchboardError, match=cause):
        bar_chart(values, label="Calls")


def test_importing_the_views_loads_nothing_heavy():
    code = "import sys, switchboard.ui; print({'matplotlib', 'pandas', 'google.protobuf'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_workers_that_share_a_loop_share_a_row():
    workers = ["a", "b", "c"]
    edges = [edge for name in workers for edge in [("route", name), (name, "gather"), ("gather", name)]]
    row = arrange(dict.fromkeys(["route", *workers, "gather"], 40.0), edges).row
    assert [row[name] for name in ["route", *workers, "gather"]] == [0, 1, 1, 1, 2]


def test_the_timeline_in_a_page_has_a_bar_for_each_span_and_keeps_names_as_text():
    whole = Span("<b>team</b>", "run", seconds=4)
    run = Run("Hi", spans=[whole, Span("lookup", "tool", parent=whole.id, start=1, seconds=2)])
    page = timeline_html(run)
    assert "margin-left:0.0%;width:100.0%" in page
    assert "margin-left:25.0%;width:50.0%" in page
    assert "&lt;b&gt;team" in page
