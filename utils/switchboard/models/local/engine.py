"""Find the local engine, or start it. It is a process of its own, so kernels share it and it outlives them."""

import hashlib
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from switchboard import settings
from switchboard.errors import SwitchboardError
from switchboard.models.local import weights
from switchboard.models.spec import ModelSpec

CONTEXT_TOKENS = 4096
IDLE_SECONDS = 900
START_SECONDS = 300

# Start the engine from a go-between that exits at once: Jupyter kills a kernel's descendants on restart.
LAUNCH = """
import subprocess, sys
apart = {"creationflags": 0x08000200} if sys.platform == "win32" else {"start_new_session": True}
subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=sys.stdout, stderr=sys.stdout, **apart)
"""


@dataclass(frozen=True)
class Address:
    url: str
    key: str = field(repr=False)


class EngineFiles:
    """What an engine and its clients share. The system frees a lock when its holder dies, so none goes stale."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.address = folder / "address.json"
        self.log = folder / "engine.log"
        self.alive = FileLock(folder / "alive.lock")  # held by the engine for its whole life
        self.door = FileLock(folder / "door.lock")  # held to start the engine, or to retire it

    def running(self) -> bool:
        try:
            with self.alive.acquire(timeout=0):
                return False
        except Timeout:
            return True

    def stop(self) -> None:
        self.address.unlink(missing_ok=True)
        try:
            with self.alive.acquire(timeout=30):
                pass
        except Timeout:
            raise SwitchboardError(
                "The local engine will not stop: end switchboard.models.local.server by hand."
            ) from None


def template_path(spec: ModelSpec) -> Path | None:
    """Our chat template for the model's family. Other families' GGUF files bring their own."""
    folder = weights.own_path(spec)
    config = folder / "config.json" if folder else None
    name = (config.read_text(encoding="utf-8") if config and config.is_file() else spec.name).lower()
    if "smollm3" in name:
        return Path(__file__).with_name("smollm3.jinja")
    if "smollm2" in name or not spec.name.endswith(".gguf"):
        return Path(__file__).with_name("smollm2.jinja")
    return None


def template(spec: ModelSpec) -> str:
    path = template_path(spec)
    return _shipped(path) if path else ""


@cache
def _shipped(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def template_id(spec: ModelSpec) -> str:
    return hashlib.sha256(template(spec).encode()).hexdigest()[:8]


def server_key() -> str:
    return settings.setting("SWITCHBOARD_SERVER_KEY") and settings.secret(
        "SWITCHBOARD_SERVER_KEY", "A shared model"
    )


def ensure_running(spec: ModelSpec) -> Address:
    """The engine's address: a room's shared one, or ours, after downloading, converting and starting it."""
    if url := settings.address("SWITCHBOARD_SERVER", example="http://teacher:8080"):
        return Address(url.removesuffix("/v1"), server_key() or "none")
    model = weights.prepare_model(spec)
    files = EngineFiles(settings.cache() / "engines" / f"{weights.slug(spec)}-{template_id(spec)}")
    files.folder.mkdir(parents=True, exist_ok=True)
    with files.door:
        if not (files.running() and files.address.exists()):
            files.stop()
            _start(spec, model, files)
        os.utime(files.address)
        return Address(**json.loads(files.address.read_text(encoding="utf-8")))


def _start(spec: ModelSpec, model: Path, files: EngineFiles) -> None:
    idle = settings.seconds("SWITCHBOARD_IDLE", IDLE_SECONDS)
    command = [
        sys.executable,
        "-m",
        "switchboard.models.local.server",
        str(model),
        str(files.folder),
        str(idle),
    ]
    command += [str(path)] if (path := template_path(spec)) else []
    with files.log.open("wb") as log:
        subprocess.run([sys.executable, "-c", LAUNCH, *command], stdout=log, cwd=Path.home(), check=True)
    deadline = time.monotonic() + START_SECONDS
    while not files.address.exists():
        time.sleep(0.2)
        # The engine takes its lock before it logs anything, so a log without a lock means that it died.
        died = files.log.stat().st_size > 0 and not files.running()
        if died or time.monotonic() > deadline:
            raise SwitchboardError(
                f"The local engine could not load {model} (see {files.log}): close other programs if memory "
                "is short, or replace the file if it is damaged."
            )


def _engines() -> list[EngineFiles]:
    found = [EngineFiles(folder) for folder in sorted((settings.cache() / "engines").glob("*"))]
    return [files for files in found if files.running()]


def status() -> list[str]:
    """The models that are loaded now."""
    return [files.folder.name.rsplit("-", 2)[0] for files in _engines()]


def stop_all() -> None:
    for files in _engines():
        with files.door:
            files.stop()
