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


def start(
    work: Callable[[], None], buttons: Sequence[widgets.Button], status: widgets.HTML
) -> threading.Thread:
    """Run `work` with the buttons greyed out. An error lands in `status`: nobody would see it raised."""

    def run() -> None:
        try:
            work()
        except (Exception, RecordingMiss) as error:
            status.value = as_text(explain(error), "color:var(--jp-error-color1)")
        finally:
            for button in buttons:
                button.disabled = False

    for button in buttons:
        button.disabled = True
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread
