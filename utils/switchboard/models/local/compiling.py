"""Build the engine for this processor. Its ready wheel uses only the instructions that nearly all of them have."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import version

from switchboard.errors import SwitchboardError

PACKAGE = "xllamacpp"
# Each of these would be fetched from outside the package index, and the course uses none.
LEFT_OUT = ("LLAMA_LLGUIDANCE", "LLAMA_BUILD_BORINGSSL", "LLAMA_BUILD_UI", "LLAMA_USE_PREBUILT_UI")


def compile_engine() -> None:
    """pip replaces the installed engine only once the new one is built."""
    if missing := [program for program in ("cmake", "c++") if not shutil.which(program)]:
        raise SwitchboardError(
            f"Compiling needs {' and '.join(missing)}: on Debian or Ubuntu, install cmake, build-essential "
            "and python3-dev."
        )
    options = [*(f"-D{name}=OFF" for name in LEFT_OUT), os.environ.get("CMAKE_ARGS", "")]
    # No cache, since a wheel there may have been built for another processor.
    command = [sys.executable, "-m", "pip", "install", "--force-reinstall", "--no-deps", "--no-cache-dir"]
    command += ["--no-binary", PACKAGE, f"{PACKAGE}=={version(PACKAGE)}"]
    print(
        "Compiling the engine. On two cores this takes about ten minutes.",
        file=sys.stderr,
        flush=True,
    )
    environment = os.environ | {"CMAKE_ARGS": " ".join(options)}
    if subprocess.run(command, env=environment, stdout=sys.__stderr__).returncode:
        raise SwitchboardError("The engine did not compile, and the old one is kept: fix what it says above.")
