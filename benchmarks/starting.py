"""How long things take to start, each as a ratio to something measured in the same run.

`python benchmarks/starting.py commands` compares with importing LangChain.
`python benchmarks/starting.py install COMMIT` compares this commit with that one, each from a clone and empty
caches to a first replayed answer. It downloads every package twice.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from switchboard import settings
from switchboard.course.authoring import kernels

IMPORT = [sys.executable, "-c", "import langchain.agents, langchain_openai"]
SCRIPT = str(Path(sys.executable).with_name("switchboard"))
ASK = ["ask", "Please refund the duplicate charge on my bill"]
ROUNDS = 5


def seconds(command: list[str], environment: dict[str, str], folder: Path | None = None) -> float:
    start = time.perf_counter()
    subprocess.run(command, env=environment, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def commands(home: Path) -> None:
    environment = kernels.newcomer_environment(home)
    timed = {"import": IMPORT, "ask": [SCRIPT, *ASK], "approvals list": [SCRIPT, "approvals", "list"]}
    # In turns, so that a busy moment slows all three. The first round only warms the disk's cache.
    _, *rounds = [[seconds(command, environment) for command in timed.values()] for _ in range(ROUNDS + 1)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, median in zip(timed, medians, strict=True):
        print(f"{name:15} {median:5.2f} s  {median / medians[0]:.2f}")


def install(home: Path, earlier: str) -> None:
    took = []
    for number, commit in enumerate(["HEAD", earlier]):
        folder = home / str(number)
        caches = ("PIP_CACHE_DIR", "UV_CACHE_DIR", "HF_HOME", "SWITCHBOARD_CACHE")
        environment = kernels.newcomer_environment(folder) | {name: str(folder / name) for name in caches}
        python = os.path.realpath(sys.executable)  # the one that this environment was made from
        took.append(
            seconds(["git", "clone", str(settings.course_dir()), str(folder / "clone")], environment)
            + seconds(["git", "checkout", commit], environment, folder / "clone")
            + seconds([python, "start.py", *ASK], environment, folder / "clone")
        )
        print(f"{commit:10} {took[-1]:5.1f} s", flush=True)
    print(f"Ratio: {took[0] / took[1]:.2f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (commands, install)}
    if not sys.argv[1:] or sys.argv[1] not in parts:
        sys.exit(__doc__)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as scratch:
        parts[sys.argv[1]](Path(scratch), *sys.argv[2:])
