"""nbval runs every cell of every notebook from recordings, and compares the lessons' saved outputs."""

import subprocess
import sys

import pytest
from switchboard import settings
from switchboard.course import kernels, notebook_files
from switchboard.course.exercises import exercises_of
from switchboard.course.verdicts import verdicts_in

ROOT = settings.course_dir()


def notebooks(*folders):
    paths = [path for folder in folders for path in sorted((ROOT / folder).glob("*.ipynb"))]
    return pytest.mark.parametrize("path", paths, ids=[f"{path.parent.name}/{path.stem}" for path in paths])


@notebooks("notebooks", "solutions", "labs")
def test_nbval(path, tmp_path):
    mode = "--nbval" if path.parent.name == "notebooks" else "--nbval-lax"  # only lessons have saved outputs
    options = ["--nbval-current-env", "--nbval-sanitize-with", ROOT / "tests/notebooks/sanitise.cfg"]
    command = [sys.executable, "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", mode, *options, path]
    done = subprocess.run(command, env=kernels.newcomer_environment(tmp_path), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:]


@notebooks("solutions", "labs")
def test_solutions_pass_and_blank_labs_do_not(path, tmp_path):
    ran = kernels.execute(notebook_files.read(path), path.parent, kernels.newcomer_environment(tmp_path))
    verdicts = verdicts_in(notebook_files.outputs_of(ran))
    allowed = {"passed"} if path.parent.name == "solutions" else {"blank", "failed"}
    assert list(verdicts) == list(exercises_of(path.stem))
    assert {verdict.status for verdict in verdicts.values()} <= allowed, list(map(str, verdicts.values()))
