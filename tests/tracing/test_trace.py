import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from langchain_core.callbacks import UsageMetadataCallbackHandler
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, Send, interrupt
from switchboard.errors import RecordingMiss, SwitchboardError
from switchboard.models import calls, scripted, together
from switchboard.tracing import atrace, load_runs, trace
from traced import agent, get_bill, stamped, supervised


def one_node(node, state=MessagesState, **options):
    return StateGraph(state).add_node("step", node).add_edge(START, "step").compile(**options)


def outline(run):
    return [(span.kind, span.name) for span in run.spans if span.kind != "model"]


@pytest.mark.parametrize("output_mode", ["full_history", "last_message"])
def test_tool_calls_come_from_spans_and_exclude_handoffs(output_mode):
    run = trace(supervised(output_mode), "Why is my bill higher?")

    assert (run.status, run.answer) == ("answered", "It is $80.00, up from $65.00.")
    assert run.tool_calls == [{"name": "get_bill", "args": {"month": "May"}}]
    assert run.evidence == ["May: $80.00, up from $65.00"]
    assert run.sources == [{"id": "bill-May", "title": "May bill"}]
    assert (run.workers, run.visits) == (["billing"], ["supervisor", "billing", "supervisor"])
    assert [(row["agent"], row["tool"]) for row in run.audit_trail()] == [
        ("supervisor", "transfer_to_billing"),
        ("billing", "get_bill"),
    ]
    assert not any(span.error for span in run.spans)


def test_the_frameworks_own_steps_are_left_out():
    assert outline(trace(supervised(), "Why?")) == [
        ("run", "LangGraph"),
        ("agent", "supervisor"),
        ("tool", "transfer_to_billing"),
        ("agent", "billing"),
        ("tool", "get_bill"),
        ("agent", "supervisor"),
    ]


def test_tokens_add_up_and_the_callers_own_callbacks_still_run():
    counter = UsageMetadataCallbackHandler()
    run = trace(supervised(), "Why?", config={"callbacks": [counter]})
    usage = counter.usage_metadata["scripted"]
    assert (run.prompt_tokens, run.completion_tokens) == (usage["input_tokens"], usage["output_tokens"])
    assert json.loads(json.dumps(run.to_json()))["model_calls"] == 4


def test_replayed_calls_last_as_long_as_when_they_were_recorded():
    run = trace(supervised(), "Why?")
    models = [span for span in run.spans if span.kind == "model"]
    parents = {span.id: span for span in run.spans}

    assert [span.seconds for span in models] == [2, 3, 4, 1.5]
    assert (run.model_seconds, run.recorded_calls, run.source) == (10.5, 4, "recorded")
    assert run.seconds >= 10.5
    assert all(before.end <= after.start + 1e-4 for before, after in pairwise(models))
    for span in run.spans[1:]:
        assert parents[span.parent].start - 1e-4 <= span.start <= span.end <= parents[span.parent].end + 1e-4


def test_a_run_counts_each_source_of_replies():
    first, second = (
        stamped(calls("get_bill", month="May"), 3),
        stamped(calls("get_bill", month="June"), 2, False),
    )
    run = trace(agent(first, second, "Done."), "Why?")
    assert (run.source, run.model_seconds) == ("1 recorded, 1 live, 1 scripted", 5)


def test_parallel_steps_keep_their_order_whichever_starts_or_ends_first():
    last_has_run = threading.Event()

    def work(month):
        if month == "June":
            assert last_has_run.wait(30)
        get_bill.invoke({"month": month})
        last_has_run.set()
        return {"messages": [AIMessage(month)]}

    builder = StateGraph(MessagesState).add_node(work)
    builder.add_conditional_edges(START, lambda state: [Send("work", "June"), Send("work", "May")])
    assert [call["args"]["month"] for call in trace(builder.compile(), "Both").tool_calls] == ["June", "May"]

    months = list("zyxwvutsrqpo")
    run = trace(agent(together(*(calls("get_bill", month=month) for month in months)), "Done."), "All")
    assert [call["args"]["month"] for call in run.tool_calls] == months


@pytest.mark.parametrize("how", ["threads", "asyncio"])
def test_runs_that_overlap_do_not_mix(how):
    names = [f"month-{number}" for number in range(4)]
    everyone = threading.Barrier(len(names))

    @tool
    def meet(month: str):
        """Wait until every run is under way."""
        everyone.wait(30)
        return month

    def reply(messages):
        return messages[-1].text if len(messages) > 1 else calls("meet", month=messages[0].text)

    graph = agent(reply, tools=[meet])

    async def gather():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(16))
        return await asyncio.gather(*(atrace(graph, name) for name in names))

    with ThreadPoolExecutor(len(names)) as pool:
        runs = (
            list(pool.map(lambda name: trace(graph, name), names))
            if how == "threads"
            else asyncio.run(gather())
        )
    assert [(run.answer, run.evidence, run.model_calls) for run in runs] == [(n, [n], 2) for n in names]
    assert len({run.thread for run in load_runs()}) == len(names)


def test_an_agent_called_as_a_tool_is_a_handoff_and_its_words_are_not_evidence():
    billing = agent(calls("get_bill", month="May"), "It is $80.")

    @tool
    def ask_billing(question: str):
        """Ask billing."""
        return billing.invoke({"messages": [question]})["messages"][-1].text

    run = trace(
        agent(calls("ask_billing", question="?"), "$80.", name="supervisor", tools=[ask_billing]), "?"
    )
    assert (run.workers, [call["name"] for call in run.tool_calls]) == (["billing"], ["get_bill"])
    assert run.evidence == ["May: $80.00, up from $65.00"]


def test_an_exception_gives_a_failed_run_that_is_stored():
    run = trace(agent(ValueError("no luck\nsecond line")), "Why?")
    assert (run.status, run.to_json()["error"]) == ("failed", "ValueError: no luck")
    assert [span.error for span in run.spans] == ["ValueError: no luck"] * 2
    assert [stored.id for stored in load_runs(status="failed")] == [run.id]


def test_wrong_arguments_are_a_failed_span_and_no_evidence():
    run = trace(agent(calls("get_bill", year=1), "Sorry."), "Why?")
    assert (run.status, run.evidence) == ("answered", [])
    assert [span.name for span in run.spans if span.error] == ["get_bill"]


def test_a_recording_miss_passes_through():
    def miss(messages):
        raise RecordingMiss("nobody recorded this")

    with pytest.raises(RecordingMiss):
        trace(agent(miss), "Why?")


def test_an_earlier_turns_answer_does_not_stand_in_for_a_missing_one():
    def answer_once(state):
        return {"messages": [AIMessage("Hello.")] if len(state["messages"]) == 1 else []}

    graph = one_node(answer_once, checkpointer=InMemorySaver())
    assert trace(graph, "Hi", thread="t").answer == "Hello."
    second = trace(graph, "And?", thread="t")
    assert (second.status, second.answer, second.thread) == ("failed", "", "t")


def test_an_interrupt_waits_and_a_command_resumes():
    graph = one_node(
        lambda _: {"messages": [AIMessage(interrupt({"refund": 5}))]}, checkpointer=InMemorySaver()
    )
    paused = trace(graph, "Refund me")
    assert (paused.status, paused.approvals[0]["value"]) == ("waiting_for_approval", {"refund": 5})
    assert not any(span.error or span.events for span in paused.spans)
    assert trace(graph, Command(resume="Done."), thread=paused.thread).answer == "Done."


def test_the_state_may_name_its_own_status_workers_and_approvals():
    class State(MessagesState):
        status: str
        workers: list
        approvals: list

    update = {"status": "refused", "workers": ["refusal"], "approvals": [{"id": "A-1"}]}
    run = trace(one_node(lambda _: {"messages": [AIMessage("No.")], **update}, State), "Hack it")
    assert {name: run.to_json()[name] for name in update} == update


def test_context_and_step_limits_reach_the_graph():
    graph = one_node(lambda state, runtime: {"messages": [AIMessage(runtime.context["customer"])]})
    assert trace(graph, "Who?", context={"customer": "C-7"}).answer == "C-7"

    loop = StateGraph(MessagesState).add_node("again", lambda _: {})
    loop = loop.add_edge(START, "again").add_edge("again", "again").compile()
    assert "limit of 25" in trace(loop, "Go", config={"recursion_limit": 25}).error
    assert "limit of 3" in trace(loop.with_config(recursion_limit=3), "Go").error


def test_a_plain_chain_can_be_traced():
    chain = (lambda state: state["messages"]) | scripted("Hello.")
    run = trace(chain, {"messages": [("user", "Hi \ud83d")]})
    assert (run.question, run.answer, run.model_calls) == ("Hi \ud83d", "Hello.", 1)


def test_opentelemetry_settings_meant_for_other_programs_change_nothing(monkeypatch):
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    monkeypatch.setenv("OTEL_TRACES_SAMPLER", "always_off")
    assert trace(agent("Hello."), "Hi").prompt_tokens > 0


def test_an_uncompiled_graph_is_refused():
    with pytest.raises(SwitchboardError, match="compile"):
        trace(StateGraph(MessagesState), "Hi")
