"""A progress bar for a terminal or a notebook, which leaves nothing behind in either."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

NOTEBOOK_BAR = "{desc} |{bar}| {n} of {total}"


@contextmanager
def progress_bar(label: str, total: int, done: int = 0) -> Iterator[Callable[[], object]]:
    """Yields a function to call after each step."""
    if not _watched_notebook():
        with tqdm(desc=label, total=total, initial=done, unit="case", leave=False, disable=None) as bar:
            yield bar.update
        return

    from IPython.display import DisplayHandle

    # Not tqdm's widget: a saved notebook keeps a reference to it, which reopens as an error.
    handle, counts = DisplayHandle(), iter(range(done, total + 1))

    def frame() -> dict[str, str]:
        return {"text/plain": tqdm.format_meter(next(counts), total, 0, 60, label, bar_format=NOTEBOOK_BAR)}

    handle.display(frame(), raw=True)
    try:
        yield lambda: handle.update(frame(), raw=True)
    finally:
        handle.update({"text/plain": ""}, raw=True)


def _watched_notebook() -> bool:
    """JupyterLab offers a cell a keyboard. Tools that run a notebook to save or test it do not."""
    if threading.current_thread() is not threading.main_thread():
        return False  # a widget's work: the bar would land under whichever cell ran last
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    kernel = getattr(shell, "kernel", None)
    return bool(kernel and kernel.get_parent().get("content", {}).get("allow_stdin"))
