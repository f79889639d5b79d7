"""A run as a card, a tree and a timeline.

Their text holds no id and no wall-clock time for anything but a live model call, so a replay prints the same.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from switchboard.errors import SwitchboardError
from switchboard.tracing import Run, Span
from switchboard.ui.pictures import BLUE, GREEN, MUTED, ORANGE, PALE, PINK, RED, Picture, canvas, shorten
from switchboard.ui.text import Card, escape

MAX_ROWS = 60
STATUS_COLOURS = {"answered": GREEN, "failed": RED}
BAR_COLOURS = {"model call": BLUE, "tool": ORANGE, "handoff": PINK, "agent or node": PALE, "failed": RED}


def show_run(run: Run) -> None:
    """Show the answer, with its sources, who worked on it and what it took."""
    _display(run_card(run))


def show_tree(run: Run) -> None:
    """Show the spans as a tree, with any scores attached to them."""
    _display(span_tree(run))


def show_timeline(run: Run) -> None:
    """Show when each span ran. Replayed model calls have the length they had when recorded."""
    _display(timeline(run))


def _display(view: Card | Picture) -> None:
    from IPython.display import display

    display(view)


def run_card(run: Run) -> Card:
    """What `show_run` shows, for a widget or a page to embed."""
    _require_run(run)
    scores = [score for score in run.scores if score.value is not None or run.status != "failed"]
    facts = {
        "Status": "" if run.status == "answered" else run.status.replace("_", " "),
        "Error": run.error or "",
        "Sources": "; ".join(f"{source.get('title', '')} [{source['id']}]".strip() for source in run.sources),
        "Workers": ", ".join(map(str, run.workers)),
        "Tools": ", ".join(_call(call["name"], call["args"]) for call in run.tool_calls),
        "Scores": ", ".join(f"{score.name} {_value(score.value)}" for score in scores),
        "Usage": _usage(run),
    }
    facts = {name: text for name, text in facts.items() if text}
    # Colours are inherited or translucent, so the card suits the light theme and the dark.
    rows = "".join(
        f'<div><span style="opacity:.7">{name}:</span> {escape(text)}</div>' for name, text in facts.items()
    )
    html = (
        f'<div style="border-left:4px solid {STATUS_COLOURS.get(run.status, ORANGE)};padding:8px 14px;'
        'background-color:rgba(128,128,128,.08);max-width:52em;line-height:1.5;overflow-wrap:anywhere">'
        f'<div style="font-weight:600;white-space:pre-wrap">{escape(run.question)}</div>'
        f'<div style="margin:6px 0 8px;white-space:pre-wrap">{escape(run.answer.strip())}</div>'
        f'<div style="font-size:90%">{rows}</div></div>'
    )
    lines = {"Question": run.question, "Answer": run.answer.strip(), **facts}
    return Card(html, "\n".join(f"{name}: {text}" for name, text in lines.items() if text))


def span_tree(run: Run) -> Card:
    """What `show_tree` shows."""
    _require_run(run)
    lines = [_usage(run)]
    for span, branch, below in _outline(run):
        label = _call(span.name, span.args) if span.kind == "tool" else _name(span)
        lines.append(f"{branch}{label}  {_detail(run, span)}".rstrip())
        for score in run.scores:
            if score.span == span.id:
                lines.append(
                    f"{below}★ {score.name} {_value(score.value)}  {shorten(score.reason, 90)}".rstrip()
                )
    text = "\n".join(lines)
    return Card(f'<pre style="line-height:1.25">{escape(text)}</pre>', text)


def timeline(run: Run) -> Picture:
    """What `show_timeline` shows."""
    _require_run(run)
    rows = [(span, len(branch) // 3) for span, branch, _ in _outline(run)][:MAX_ROWS]
    if not rows:
        raise SwitchboardError(f"This run has no spans to draw: {run.error or 'make it with `trace`.'}")
    total = max(span.end for span, _ in rows) or 1.0
    labels = [shorten(_name(span), 34) for span, _ in rows]
    margin = max(11 * depth + 5.6 * len(label) for (_, depth), label in zip(rows, labels, strict=True)) + 8
    cut = f"; first {MAX_ROWS} of {len(run.spans)} spans" if len(run.spans) > MAX_ROWS else ""

    with canvas(5.6, 0.23 * len(rows) + 0.1) as figure:
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, total * 1.12), ylim=(len(rows) - 0.3, -0.7), yticks=[])
        keys: dict[str, Any] = {}
        for y, ((span, depth), label) in enumerate(zip(rows, labels, strict=True)):
            role = _role(span)
            width = max(span.seconds, total * 0.006)  # or a quick tool would be invisible
            keys[role] = axes.barh(y, width, 0.66, left=span.start, color=BAR_COLOURS[role])
            place: dict[str, Any] = {"textcoords": "offset points", "va": "center"}
            weight = "bold" if span.kind in ("run", "agent") else "normal"
            axes.annotate(label, (0, y), (11 * depth - margin, 0), weight=weight, **place)
            axes.annotate(_length(span), (span.start + width, y), (4, 0), size=8, color=MUTED, **place)
        axes.grid(axis="x")
        axes.set_xlabel(f"Seconds since the question (model replies: {run.source}{cut})")
        roles = [role for role in BAR_COLOURS if role in keys]
        above: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0}
        axes.legend([keys[role] for role in roles], roles, ncols=5, handlelength=1, **above)
        steps = [
            f"{span.agent + ' ' if span.agent else ''}{_name(span)}{_seconds(span, ' ')}"
            for span, _ in rows
            if span.kind in ("model", "tool", "retriever")
        ]
        return Picture.of(
            figure, f"Timeline of {_usage(run)}{cut}. In order: {', '.join(steps) or 'no calls'}."
        )


def timeline_html(run: Run) -> str:
    """The timeline as a table of bars, for a page with many runs: a picture takes a fifth of a second."""
    total, rows = max(span.end for span in run.spans) or 1.0, []
    for span, branch, _ in list(_outline(run))[:MAX_ROWS]:
        role = _role(span)
        bar = (
            f"margin-left:{span.start / total:.1%};width:{span.seconds / total:.1%};min-width:2px;height:1em"
        )
        rows += [
            f'<div style="padding-left:{len(branch) // 3}em">{escape(shorten(_name(span), 34))}</div>',
            f'<div><div title="{role}" style="{bar};background:{BAR_COLOURS[role]}"></div></div>',
            f"<div>{escape(_length(span))}</div>",
        ]
    grid = "display:grid;grid-template-columns:auto minmax(5em,1fr) auto;gap:0 8px;align-items:center"
    return f'<div style="{grid};font-size:90%">{"".join(rows)}</div>'


def _length(span: Span) -> str:
    return f"{span.seconds:.1f} s" if span.seconds >= 0.1 else "<0.1 s"


def _require_run(run: object) -> None:
    if not isinstance(run, Run):
        raise SwitchboardError(
            f"This shows a run, not a {type(run).__name__}: pass `trace(graph, question)`."
        )


def _outline(run: Run) -> Iterator[tuple[Span, str, str]]:
    """Each span, with the lines to draw before it and before anything written under it."""
    children = defaultdict(list)
    for span in run.spans:
        children[span.parent].append(span)
    stems: dict[str | None, str] = {}
    for span in run.spans:
        stem, last = stems.get(span.parent), span is children[span.parent][-1]
        stems[span.id] = "" if stem is None else stem + ("   " if last else "│  ")
        branch = "" if stem is None else stem + ("└─ " if last else "├─ ")
        yield span, branch, stems[span.id] + ("│  " if children[span.id] else "   ")


def _name(span: Span) -> str:
    if span.kind == "model":
        return "model call"
    return "graph" if span.name == "LangGraph" else span.name


def _role(span: Span) -> str:
    if span.kind in ("run", "agent", "node"):
        return "agent or node"
    if span.error:
        return "failed"
    return "model call" if span.kind == "model" else "handoff" if span.handoff else "tool"


def _detail(run: Run, span: Span) -> str:
    if span.error:
        # An error climbs through every parent. It is spelled out where it began.
        inherited = any(child.parent == span.id and child.error == span.error for child in run.spans)
        return "✗" if inherited else f"✗ {shorten(span.error, 90)}"
    if span.kind == "model":
        tokens = f"{span.prompt_tokens:,} tokens in, {span.completion_tokens:,} out"
        return f"{tokens}{_seconds(span, ', ')}, {span.source}"
    return f"→ {shorten(span.output, 50)}" if span.output and not span.handoff else ""


def _seconds(span: Span, prefix: str) -> str:
    return f"{prefix}{span.seconds:.1f} s" if span.source in ("recorded", "live") else ""


def _usage(run: Run) -> str:
    if not run.model_calls:
        return "0 model calls"
    parts = [
        f"{run.model_calls} model call{'s' * (run.model_calls != 1)} ({run.source})",
        f"{run.prompt_tokens:,} tokens in, {run.completion_tokens:,} out",
    ]
    if run.scripted_calls < run.model_calls:
        parts.append(f"{run.model_seconds:.1f} s in the model")
    if run.cost != 0:
        parts.append("cost unknown" if run.cost is None else f"${run.cost:.6f}")
    return ", ".join(parts)


def _call(name: str, args: dict[str, Any]) -> str:
    return f"{name}({', '.join(f'{key}={shorten(repr(value), 60)}' for key, value in args.items())})"


def _value(value: float | None) -> str:
    return "undecided" if value is None else f"{value:.2f}"
