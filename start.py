"""Set up the course and run it. Needs Python and nothing else.

python start.py                  open JupyterLab at the first lesson
python start.py test             run the tests; other arguments go to pytest
python start.py test --extras    run only those that need the live model, a browser or a server
python start.py --kit DIR ...    any of these, installing from a workshop's kit with no network
python start.py COMMAND ...      run `switchboard COMMAND ...`; --help lists the commands
"""

import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

# Before any definition, since an older Python would trip over the annotations first.
if not (3, 11, 5) <= sys.version_info[:3] < (3, 15):
    sys.exit(
        f"Switchboard needs Python 3.11.5 to 3.14, and this is {sys.version.split()[0]}: "
        "install one from python.org and run start.py with it."
    )

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / "Scripts" / "python.exe" if os.name == "nt" else VENV / "bin" / "python"
STAMP = VENV / "installed.sha256"


def fingerprint() -> str:
    """What the install depends on. It points at this folder, so moving the folder is a change too."""
    files = [(ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml")]
    return hashlib.sha256(b"\0".join([os.fsencode(ROOT), *files])).hexdigest()


def succeeds(*command: str | Path) -> bool:
    # To standard error, so that the output of `--json` is JSON alone even on a first run.
    return subprocess.run(command, stdout=sys.stderr, cwd=ROOT).returncode == 0


def install(source: list[str]) -> None:
    if PYTHON.exists() and STAMP.exists() and STAMP.read_text() == fingerprint():
        return
    print("Installing into .venv. The first time takes a few minutes.", file=sys.stderr, flush=True)
    STAMP.unlink(missing_ok=True)
    pip = (str(PYTHON), "-m", "pip", "--disable-pip-version-check")
    usable = PYTHON.exists() and succeeds(*pip, "--version")
    if not (usable or succeeds(sys.executable, "-m", "venv", "--clear", VENV)):
        sys.exit(
            "Cannot make .venv: use a folder you can write in; on Debian or Ubuntu, install python3-venv."
        )
    if not (
        succeeds(*pip, "install", *source, "--only-binary", ":all:", "-r", "requirements.txt")
        and succeeds(*pip, "install", *source, "--no-deps", "-e", ".")
    ):
        sys.exit(
            "The install stopped: mend what pip says above (often the network or the disk) and run this again."
        )
    STAMP.write_text(fingerprint())


def command_for(arguments: list[str]) -> list[str]:
    if arguments[:1] != ["test"]:
        return ["-m", "switchboard", *(arguments or ["lab"])]
    # The extras share one model engine, so they run one at a time.
    chosen = ["-m", "extras"] if "--extras" in arguments else ["-n", "2", "--dist", "worksteal"]
    return ["-m", "pytest", *chosen, *(argument for argument in arguments[1:] if argument != "--extras")]


def main(arguments: list[str]) -> int:
    kit = None
    if arguments[:1] == ["--kit"]:
        kit, arguments = Path("".join(arguments[1:2])).expanduser().resolve(), arguments[2:]
        if not (kit / "wheels").is_dir():
            sys.exit(f"{kit} is not a kit: after --kit, give the folder that holds wheels/ and cache/.")
    try:
        install(["--no-index", "--find-links", (kit / "wheels").as_uri()] if kit else [])
        if kit and not succeeds(PYTHON, "-m", "switchboard", "prepare", "--from-kit", kit):
            return 1
    except KeyboardInterrupt:
        sys.exit("Stopped: run this again to finish the install.")
    if arguments[:1] == ["test"]:
        os.chdir(ROOT)
    # So that a terminal inside JupyterLab finds `switchboard`.
    os.environ["PATH"] = os.pathsep.join([str(PYTHON.parent), os.environ.get("PATH", os.defpath)])
    command = [str(PYTHON), *command_for(arguments)]
    if os.name != "nt":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Windows has no real exec; Ctrl-C is the child's to handle
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
