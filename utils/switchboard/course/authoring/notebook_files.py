"""Read and write notebooks, in a form that is the same on every machine."""

import re
import sys
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from switchboard import settings
from switchboard.errors import SwitchboardError
from switchboard.files import write_whole

MAX_BYTES = 50_000_000
METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
WIDGET = "application/vnd.jupyter.widget-view+json"


def read(path: Path) -> NotebookNode:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise SwitchboardError(f"{path} is over {MAX_BYTES // 10**6} MB: clear its outputs and save it.")
        notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
        nbformat.validate(notebook, relax_add_props=True)
    except OSError as error:
        raise SwitchboardError(f"Cannot read {path} ({error.strerror}): check its name.") from None
    except (ValueError, AttributeError, TypeError, nbformat.ValidationError):
        raise SwitchboardError(f"{path} is not a notebook that Jupyter can open: restore it.") from None
    return notebook


def write(notebook: NotebookNode, path: Path) -> None:
    write_whole(path, nbformat.writes(notebook) + "\n")


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def outputs_of(notebook: NotebookNode) -> list[NotebookNode]:
    return [output for cell in code_cells(notebook) for output in cell.outputs]


def without_outputs(notebook: NotebookNode) -> NotebookNode:
    """A copy with its text and tags alone: no outputs, timings, widget state or Python version."""
    bare = nbformat.from_dict({**notebook, "metadata": METADATA})
    for cell in bare.cells:
        cell.metadata = {name: cell.metadata[name] for name in ("tags", "jupyter") if cell.metadata.get(name)}
    for cell in code_cells(bare):
        cell.outputs, cell.execution_count = [], None
    return bare


def portable(outputs: list[NotebookNode], home: Path) -> list[NotebookNode]:
    """A cell's outputs without what belongs to one machine or one kernel."""
    folders = {
        home: "$SWITCHBOARD_HOME",
        settings.cache(): "$SWITCHBOARD_CACHE",
        Path(sys.prefix): ".venv",
        settings.course_dir(): ".",
    }
    kept = [nbformat.from_dict(_renamed(output, folders)) for output in outputs]
    for output in kept:
        if WIDGET in output.get("data", {}):  # a widget lives in its kernel, and would reopen as an error
            output.data = {"text/plain": "Run this cell to use the widget."}
        if output.output_type == "error":
            output.traceback = [f"{output.ename}: {output.evalue}"]
    return kept


def _renamed(value: Any, folders: dict[Path, str]) -> Any:
    if isinstance(value, dict):
        return {key: item if key == "image/png" else _renamed(item, folders) for key, item in value.items()}
    if isinstance(value, str):
        for folder, name in folders.items():
            value = re.sub(rf"(?<![\w/]){re.escape(str(folder))}\b", name, value)
    return value
