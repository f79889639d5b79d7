"""What a learner waits for, lesson by lesson: `python benchmarks/waiting.py [NUMBER…]`. Linux and macOS only.

Each lesson replays alone, in a fresh kernel and an empty home folder. Run it twice on a new machine: the first time
also downloads the small models.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from nbformat.v4 import new_code_cell
from switchboard.course.authoring import kernels, notebook_files
from switchboard.course.setup import folders

START = """import time as _time
_ends = []
get_ipython().events.register("post_run_cell", lambda result: _ends.append(_time.perf_counter()))"""
REPORT = """import json, resource
print(json.dumps([[b - a for a, b in zip(_ends, _ends[1:])], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss]))"""


def replay(path: Path) -> tuple[float, list[float], float]:
    """The seconds from starting the kernel to killing it, those of each cell, and the kernel's peak in MB."""
    lesson = notebook_files.read(path)
    lesson.cells = [new_code_cell(START), *lesson.cells, new_code_cell(REPORT)]
    with tempfile.TemporaryDirectory() as home:
        start = time.perf_counter()
        ran = kernels.execute(lesson, path.parent, kernels.newcomer_environment(Path(home)))
        seconds = time.perf_counter() - start
    cells, peak = json.loads(ran.cells[-1].outputs[0].text)
    return seconds, cells, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def seconds_of(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*", metavar="NUMBER")
    names = parser.parse_args().lessons
    lessons = [path for path in folders.course_notebooks("notebooks") if path.stem[0].isdigit()]
    print(f"{'lesson':<20}{'seconds':>8}{'first cell':>12}{'peak MB':>9}  slowest code cells")
    replays, imports = [], []
    for path in folders.choose(names, lessons) if names else lessons:
        seconds, cells, peak = replay(path)
        replays.append(seconds)
        imports.append(seconds_of("-c", "import langchain.agents, langchain_openai"))
        slowest = sorted(enumerate(cells, 1), key=lambda pair: -pair[1])[:3]
        named = ", ".join(f"{number}: {length:.1f} s" for number, length in slowest)
        print(f"{path.stem:<20}{seconds:>8.1f}{cells[0]:>12.1f}{peak:>9.0f}  {named}", flush=True)
    mean, importing = statistics.fmean(replays), statistics.median(imports)
    print(
        f"The mean is {mean:.1f} s, and importing LangChain takes {importing:.1f} s: {mean / importing:.2f}"
    )
    helps = [seconds_of("-m", "switchboard", "--help") for _ in range(9)]
    print(f"switchboard --help: {statistics.median(helps):.2f} s, the median of 9")


if __name__ == "__main__":
    main()
