"""Run a notebook from top to bottom in a kernel of its own."""

import os
import subprocess
from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbformat import NotebookNode

from switchboard import settings
from switchboard.course.authoring import notebook_files

# Settings of ours, and of the libraries and vendors that the course uses.
PERSONAL = (
    "SWITCHBOARD_", "OPENAI_", "GOOGLE_", "TAVILY_", "PINECONE_", "LANGSMITH_", "LANGCHAIN_",
    "LANGFUSE_", "GALILEO_", "FI_", "PHOENIX_", "OTEL_", "MPLBACKEND", "ANTHROPIC_", "GEMINI_", "OLLAMA_",
)  # fmt: skip


def newcomer_environment(home: Path) -> dict[str, str]:
    """The environment of a learner with no key, no `.env` and no history, replaying recordings."""
    return {name: value for name, value in os.environ.items() if not name.startswith(PERSONAL)} | {
        "SWITCHBOARD_HOME": str(home),
        "SWITCHBOARD_CACHE": str(settings.cache()),
        "SWITCHBOARD_ENV_FILE": "off",
        "SWITCHBOARD_RECORDINGS": "only",
        "IPYTHONDIR": str(home / "ipython"),  # no start-up scripts, and nothing added to anyone's history
    }


def execute(
    notebook: NotebookNode,
    folder: Path,
    environment: dict[str, str],
    *,
    keep_going: bool = False,
    cell_seconds: int | None = None,
) -> NotebookNode:
    """A copy of the notebook with fresh outputs. With `keep_going`, a cell that raises or overruns is passed."""
    # With no folders to search, `python3` is this very Python and not some kernel installed long ago.
    kernel = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(
        notebook_files.without_outputs(notebook),
        km=kernel,
        allow_errors=keep_going,
        timeout=cell_seconds,
        interrupt_on_timeout=True,
        startup_timeout=180,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        shutdown_kernel="immediate",  # asked politely, ipykernel 7.4 hangs for three seconds one time in ten
    )
    quiet = subprocess.DEVNULL
    return client.execute(cwd=str(folder), env=environment, stdout=quiet, stderr=quiet, cleanup_kc=True)
