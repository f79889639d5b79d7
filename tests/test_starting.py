"""A command imports what it uses."""

import subprocess
import sys

from switchboard import settings
from switchboard.course.authoring.kernels import newcomer_environment


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "switchboard", *arguments]
    ran = subprocess.run(command, env=newcomer_environment(settings.home()), capture_output=True, text=True)
    assert ran.returncode == 0
    return ran.stdout, {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}


def test_asking_loads_no_training_or_drawing_and_listing_loads_no_graph():
    _, modules = imported_by("ask", "Please refund the duplicate charge on my bill")
    assert "langgraph.graph" in modules
    assert not modules & {"sklearn", "scipy.stats", "pandas", "matplotlib", "xllamacpp"}

    said, modules = imported_by("approvals", "list")
    assert "refund $45" in said
    assert not modules & {"langgraph.graph", "langchain.agents", "openai"}
