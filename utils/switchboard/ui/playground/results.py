"""What the playground shows, as HTML in which the learner's text stays text."""

import base64
import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from switchboard.evals import Case, Comparison, Variant
from switchboard.evals.experiments.results import CaseResult
from switchboard.scoreboard.systems import as_shipped
from switchboard.scoreboard.trials import was_sent
from switchboard.tracing import Run
from switchboard.ui.pictures import GREEN, ORANGE, RED, Picture
from switchboard.ui.text import Card, escape
from switchboard.ui.traces import run_card, timeline_html

CELL = 'style="text-align:left;vertical-align:top;padding:2px 12px 2px 0"'
MAX_DIFF_WORDS = 4000  # more than fits the local model; the comparison is quadratic


def framed(body: str) -> str:
    return Card(f'<div style="line-height:1.4">{body}</div>', "")._repr_html_()


def differences(a: Variant, b: Variant) -> str:
    """Everything that differs from A to B."""
    lines = [f"<b>Prompt, from A to B:</b> {_diff(a.prompt, b.prompt)}"] * (a.prompt != b.prompt)
    lines += [
        f"<b>Description of {escape(name)}, from A to B:</b> {_diff(old, new)}"
        for name, (old, new) in _changed_descriptions(a, b).items()
    ]
    if a.model != b.model:
        models = [escape(side.model or "as in the settings") for side in (a, b)]
        lines.append(f"<b>Model:</b> {models[0]} in A, {models[1]} in B")
    if a.temperature != b.temperature:
        lines.append(f"<b>Temperature:</b> {a.temperature:g} in A, {b.temperature:g} in B")
    return "<br>".join(lines) or "A and B are the same."


def _changed_descriptions(a: Variant, b: Variant) -> dict[str, tuple[str, str]]:
    if a.descriptions == b.descriptions:
        return {}
    old, new = (as_shipped(side.agent).descriptions | side.descriptions for side in (a, b))
    return {name: (old.get(name, ""), text) for name, text in new.items() if text != old.get(name)}


def unused(a: Variant, b: Variant, runs: Sequence[Run]) -> str:
    """Says which of B's texts no model saw in B's runs, since editing those can change no answer."""
    texts = {"B's prompt": b.prompt}
    texts |= {f"B's description of {name}": new for name, (_, new) in _changed_descriptions(a, b).items()}
    if not (missed := [name for name, text in texts.items() if text.strip() and not was_sent(text, runs)]):
        return ""
    return notice(
        f"{' and '.join(missed)} {'was' if len(missed) == 1 else 'were'} never used: these messages went to "
        "another agent, or code dealt with them. Try other messages, or another design."
    )


def notice(text: str) -> str:
    return f'<div style="border-left:4px solid {ORANGE};padding:2px 10px;margin:6px 0">{escape(text)}</div>'


def _diff(old: str, new: str) -> str:
    if old.split() == new.split():
        return "only spaces or line breaks differ."
    before, after = (re.findall(r"\S+\s*", text) for text in (old, new))
    if len(before) + len(after) > MAX_DIFF_WORDS:
        return "they differ, and are too long to show how."
    matcher = SequenceMatcher(None, old.split(), new.split(), autojunk=False)
    parts = []
    for kind, a, b, c, d in matcher.get_opcodes():
        gone, come = escape("".join(before[a:b])), escape("".join(after[c:d]))
        marked = f'<del style="background:{RED}44">{gone}</del><ins style="background:{GREEN}44">{come}</ins>'
        parts.append(come if kind == "equal" else marked)
    return "".join(parts)


def picture(drawn: Picture) -> str:
    source = f"data:image/png;base64,{base64.b64encode(drawn.png).decode()}"
    return f'<img src="{source}" alt="{html.escape(drawn.alt)}" style="width:{drawn.width}px;max-width:100%">'


def _table(rows: Sequence[Sequence[str]], style: str = "") -> str:
    body = "".join(f"<tr>{''.join(f'<td {CELL}>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f'<table style="{style}">{body}</table>'


def scores(comparison: Comparison, names: Sequence[str]) -> str:
    old, new = comparison.before.scores, comparison.after.scores
    rows = [[f"<b>{heading}</b>" for heading in ("Score (95% interval)", "A", "B", "B is")]]
    for name, change in comparison.changes.items():
        if name in names:
            label = name + " (lower is better)" * comparison.after.scorers[name]["lower_is_better"]
            rows.append(
                [
                    label,
                    str(old[name]),
                    str(new[name]),
                    change.verdict.replace("cannot tell", "too close to call"),
                ]
            )
    flips = [f"<li>B {'fixed' if flip.better else 'broke'} {escape(flip)}</li>" for flip in comparison.flips]
    return _table(rows) + (f"<ul>{''.join(flips)}</ul>" if flips else "<p>No case flipped.</p>")


def side_by_side(cases: Sequence[Case], answers: Mapping[tuple[str, str], str]) -> str:
    """`answers` are by side and case id. A case that neither side has finished is left out."""
    parts = []
    for case in cases:
        if any((side, case.id) in answers for side in "AB"):
            cells = [
                answers.get((side, case.id), f"<b>{side}</b> has no answer to this yet.") for side in "AB"
            ]
            question = f'<div style="margin-top:10px"><b>{escape(case.question)}</b></div>'
            parts.append(question + _table([cells], "width:100%;table-layout:fixed"))
    return "".join(parts)


def answer(side: str, result: CaseResult, score: str) -> str:
    run, found = result.run, result.scores.get(score)
    cost = "cost unknown" if run.cost is None else f"${run.cost:.5f}" if run.cost else "no cost"
    verdict = [f"{'✓' if found.value else '✗'} {found.reason}"] if found else []
    heading = "failed" if result.failed else " · ".join([*verdict, cost])
    steps = f"<details><summary>Timeline</summary>{timeline_html(run)}</details>" if run.spans else ""
    card = run_card(replace(run, question="", scores=[])).html
    return f'<div class="answer-{side}"><b>{side}</b> {escape(heading)}{card}{steps}</div>'
