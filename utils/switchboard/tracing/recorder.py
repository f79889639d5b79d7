"""Collects OpenInference's spans for one call of a graph, and keeps those that mean something to a reader.

`LangChainInstrumentor().instrument()` would add OpenInference's callback to everything in the process.
Handing the same callback to one call, with a tracer provider of its own, leaves other code alone, and runs
that overlap cannot mix their spans.
"""

import json
import re
from collections import defaultdict
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tracers.schemas import Run as Step
from langgraph.types import Command
from openinference.instrumentation.langchain._tracer import OpenInferenceTracer
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, SpanLimits, TracerProvider
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import StatusCode
from pydantic_core import to_jsonable_python

from switchboard.models.provenance import Provenance
from switchboard.tracing.runs import Kind, Span
from switchboard.tracing.shortening import shortened

LEAVES: dict[str, Kind] = {"llm": "model", "chat_model": "model", "tool": "tool", "retriever": "retriever"}
AGENT_PLUMBING = re.compile(r"model|agent|tools|.+\.(before|after)_(agent|model)")


class Recorder(OpenInferenceTracer):
    """A LangChain callback. After the call, `spans()` gives the tree, timed by the wall clock."""

    run_inline = True  # or async calls would report from a thread pool, out of order

    def __init__(self) -> None:
        provider = TracerProvider(
            sampler=ALWAYS_ON,
            resource=Resource({}),
            span_limits=SpanLimits(max_span_attributes=10_000),  # each message of a prompt takes several
            shutdown_on_exit=False,
        )
        provider._disabled = False  # OTEL_SDK_DISABLED is set to stop telemetry, and this sends none
        super().__init__(provider.get_tracer("switchboard"), separate_trace_from_runtime_context=True)
        self._steps: dict[UUID, Step] = {}
        self._otel: dict[UUID, Any] = {}

    def _start_trace(self, run: Step) -> None:
        super()._start_trace(run)
        if span := self.get_span(run.id):
            self._otel[run.id], self._steps[run.id] = span, run

    def _end_trace(self, run: Step) -> None:
        if run.parent_run_id in self._steps and not _kind(run, run.child_runs, "node"):  # `spans` drops it
            run = run.model_copy(update={"inputs": {}, "outputs": {}})
        elif run.run_type not in LEAVES:
            # Before OpenInference turns the state into JSON, so that the time is saved as well as the space.
            run = run.model_copy(update={"inputs": shortened(run.inputs), "outputs": shortened(run.outputs)})
        super()._end_trace(run)

    def spans(self) -> list[Span]:
        """Parents before children, and parallel steps in an order that does not depend on luck."""
        steps = dict(self._steps)
        children: dict[UUID | None, list[Step]] = defaultdict(list)
        for step in steps.values():
            children[step.parent_run_id if step.parent_run_id in steps else None].append(step)
        asked = [call["id"] for step in steps.values() if (ai := _reply(step)) for call in ai.tool_calls]
        position = {call_id: index for index, call_id in enumerate(asked)}

        def walk(step: Step, parent: Span | None) -> list[Span]:
            kind = _kind(step, children[step.id], parent.kind if parent else None)
            span = _span(step, self._otel[step.id], kind, parent) if kind else None
            if kind == "agent" and parent and parent.kind == "tool":
                parent.handoff = True  # an agent called as a tool
            ordered = _in_order(children[step.id], position)
            below = [found for child in ordered for found in walk(child, span or parent)]
            if span and _only_wraps_an_agent(span, below):
                below[0].parent = span.parent
                return below
            return [span, *below] if span else below

        return [span for root in children[None] for span in walk(root, None)]


def plain(value: Any) -> Any:
    """The value as JSON would hold it."""
    return to_jsonable_python(value, fallback=str, bytes_mode="base64", inf_nan_mode="strings")


def _is_node(step: Step) -> bool:
    return any(tag.startswith("graph:step:") for tag in step.tags or [])


def _kind(step: Step, children: list[Step], parent: Kind | None) -> Kind | None:
    """None for the framework's own steps. OpenInference's span kind is no guide: it goes by the name."""
    if step.run_type in LEAVES:
        return LEAVES[step.run_type]
    if parent is None:
        return "agent" if step.metadata.get("lc_agent_name") == step.name else "run"
    if not _is_node(step):
        is_named_graph = step.name != "LangGraph" and any(map(_is_node, children))
        return "agent" if is_named_graph else None
    in_an_agent = parent == "agent" or step.metadata.get("ls_integration") == "langchain_create_agent"
    if step.name == "__start__" or (in_an_agent and AGENT_PLUMBING.fullmatch(step.name)):
        return None
    return "node"


def _only_wraps_an_agent(span: Span, below: list[Span]) -> bool:
    """A node "billing" that runs the agent "billing" would otherwise show twice."""
    children = [(child.kind, child.name, child.error) for child in below if child.parent == span.id]
    return span.kind == "node" and children == [("agent", span.name, span.error)]


def _place_in_graph(node: Step) -> tuple[int, list[str]]:
    """The superstep, and then the node's name or the number of the `Send` that started it."""
    path = node.metadata.get("langgraph_path", ())
    parts = [f"{part:06}" if isinstance(part, int) else str(part) for part in path]
    return node.metadata.get("langgraph_step", 0), parts


def _in_order(steps: list[Step], position: dict[str | None, int]) -> list[Step]:
    """Nodes by their place in the graph, tools as the model listed them, and anything else as it began."""
    if all(map(_is_node, steps)):
        return sorted(steps, key=_place_in_graph)
    tools = [step for step in steps if step.run_type == "tool" and step.extra.get("tool_call_id") in position]
    as_asked = iter(sorted(tools, key=lambda step: position[step.extra["tool_call_id"]]))
    slots = {step.id for step in tools}
    return [next(as_asked) if step.id in slots else step for step in steps]


def _span(step: Step, otel: ReadableSpan, kind: Kind, parent: Span | None) -> Span:
    span = Span(
        step.name,
        kind,
        parent=parent.id if parent else None,
        agent=step.name if kind == "agent" else parent.agent if parent else None,
        start=step.start_time.timestamp(),
        seconds=((step.end_time or datetime.now(UTC)) - step.start_time).total_seconds(),
        attributes=plain(dict(otel.attributes or {})),
    )
    if otel.status.status_code is StatusCode.ERROR:
        # Handoffs and interrupts also leave `exception` events, but on spans whose status is OK.
        span.events = [{"name": e.name, "attributes": plain(dict(e.attributes or {}))} for e in otel.events]
        span.error = _first_line(span.events)
    elif step.end_time is None:
        span.error = "Cancelled before it finished."
    if kind == "model":
        _read_model(span, step)
    elif kind == "tool":
        _read_tool(span, step)
    elif kind == "retriever":
        documents = (step.outputs or {}).get("documents", [])
        span.args, span.empty = plain(step.inputs), not documents and not span.error
        span.output = "\n\n".join(document.page_content for document in documents)
        span.sources = [{"id": d.id, "title": str(d.metadata.get("title", d.id))} for d in documents if d.id]
    return span


def _first_line(events: list[dict[str, Any]]) -> str:
    details = events[-1]["attributes"] if events else {}
    name = details.get("exception.type", "Error").rpartition(".")[2]
    return f"{name}: {details.get('exception.message', '').strip()}".splitlines()[0]


def _reply(step: Step) -> AIMessage | None:
    generations = (step.outputs or {}).get("generations") if LEAVES.get(step.run_type) == "model" else None
    message = generations[0][0].get("message") if generations and generations[0] else None
    if message is None:
        return None
    fields = message["kwargs"]  # LangChain's tracer has serialised the message
    return AIMessage.model_construct(
        content=fields.get("content", ""),
        tool_calls=fields.get("tool_calls", []),
        response_metadata=fields.get("response_metadata", {}),
        additional_kwargs={},  # left to their defaults, these two take longer than all the rest
        invalid_tool_calls=[],
        usage_metadata=fields.get("usage_metadata"),
    )


def _read_model(span: Span, step: Step) -> None:
    reply = _reply(step) or AIMessage("")
    stamp = Provenance.from_stamp(reply.response_metadata.get("system_fingerprint"))
    span.output = str(reply.text)
    span.model = span.attributes.get("llm.model_name") or reply.response_metadata.get("model_name", step.name)
    span.prompt_tokens = span.attributes.get("llm.token_count.prompt", 0)
    span.completion_tokens = span.attributes.get("llm.token_count.completion", 0)
    if usage := reply.usage_metadata:  # it always includes reasoning, which a provider's own count may not
        span.prompt_tokens, span.completion_tokens = usage["input_tokens"], usage["output_tokens"]
    span.source = "recorded" if stamp.recorded else "live"
    span.stamped_seconds = stamp.seconds
    if stamp.seconds is None and step.extra.get("invocation_params", {}).get("_type") == "scripted":
        span.source = "scripted"


def _read_tool(span: Span, step: Step) -> None:
    span.args = plain(step.inputs)
    result = (step.outputs or {}).get("output", "")
    span.handoff = "__handoff_destination" in step.metadata or (
        isinstance(result, Command) and step.name.startswith("transfer_")
    )
    if isinstance(result, Command):
        messages = result.update.get("messages") if isinstance(result.update, dict) else None
        result = messages[-1] if isinstance(messages, list) and messages else ""
    if not isinstance(result, ToolMessage):
        span.output = result if isinstance(result, str) else json.dumps(plain(result), ensure_ascii=False)
        return
    span.output = str(result.text)
    if result.status == "error":
        span.error = span.output or "The tool reported an error."
    if isinstance(result.artifact, dict):
        span.empty = bool(result.artifact.get("empty"))
        cited = plain(result.artifact.get("sources") or [])
        # A page's text is in the span's output already, and would swell `--json` and every export.
        span.sources = [
            {"id": source["id"], "title": str(source.get("title", source["id"]))}
            for source in cited
            if isinstance(source, dict) and "id" in source
        ]
