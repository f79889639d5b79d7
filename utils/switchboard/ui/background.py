"""Work that a button starts. On the kernel's own thread it would freeze every cell and widget."""

import threading
from collections.abc import Callable, Sequence

import ipywidgets as widgets

from switchboard.errors import RecordingMiss
from switchboard.models.failures import explain
from switchboard.ui.text import Card, escape


def as_text(text: object, style: str = "") -> str:
    """The value for an HTML widget that shows this text as it was written."""
    return Card(
        f'<div style="white-space:pre-wrap;line-height:1.4;{style}">{escape(text)}</div>', ""
    )._repr_html_()


def reporting(work: Callable[[], object], status: widgets.HTML) -> Callable[..., None]:
    """`work` as an event handler. An error lands in `status`: nobody would see it raised."""

    def handler(*event: object) -> None:
        try:
            work()
        except (Exception, RecordingMiss) as error:
            status.value = as_text(explain(error), "color:var(--jp-error-color1)")

    return handler


def start(
    work: Callable[[], None], buttons: Sequence[widgets.Widget], status: widgets.HTML
) -> threading.Thread:
    """Run `work` with the buttons greyed out. An error lands in `status`."""

    def run() -> None:
        try:
            reporting(work, status)()
        finally:
            for button in buttons:
                button.disabled = False

    for button in buttons:
        button.disabled = True
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread
