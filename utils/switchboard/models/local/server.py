"""The engine process: llama.cpp's OpenAI-compatible server on loopback, until nobody has used it for a while.

`engine.py` starts it as `python -m switchboard.models.local.server WEIGHTS FOLDER IDLE_SECONDS [TEMPLATE]`.
"""

import json
import os
import secrets
import sys
import time
from pathlib import Path

import xllamacpp
from filelock import Timeout

from switchboard.models.local.engine import CONTEXT_TOKENS, EngineFiles

# Earlier prompts kept ready, so that agents taking turns do not each read their instructions again.
# With the weights and the context, this is what keeps the default model under 4 GB.
PROMPT_CACHE_MIB = 950
ROOM_SLOTS = 4
ROOM_CACHE_MIB = 450  # less, since each further slot takes 290 MiB
WAITING_ROOM = 64  # requests that can queue at once


def has_gpu() -> bool:
    """Whether this build of the engine found one. On Apple Silicon it has Metal; other GPUs need their own build."""
    kinds = xllamacpp.ggml_backend_dev_type
    graphics = (kinds.GGML_BACKEND_DEVICE_TYPE_GPU, kinds.GGML_BACKEND_DEVICE_TYPE_IGPU)
    return any(device["type"] in graphics for device in xllamacpp.get_device_info())


def start(
    weights: str, key: str, template: str, host: str = "127.0.0.1", port: int = 0, slots: int = 1
) -> xllamacpp.Server:
    """With several `slots`, that many requests share each pass through the weights: continuous batching."""
    params = xllamacpp.CommonParams()
    params.model.path = weights
    params.hostnames = [host]
    params.port = port
    params.n_threads_http = WAITING_ROOM
    params.api_keys = [key] if key else []  # loopback is open to every user of the machine, and to web pages
    params.ui = False
    params.n_ctx = CONTEXT_TOKENS * slots
    params.n_parallel = slots
    params.kv_unified = False  # shared, the context would fill up and fail every request at once
    # llama.cpp rearranges 4-bit weights for the processor. Mapped from the file, they would be held twice.
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    if not has_gpu():  # flash attention is slower on a CPU. A GPU gets as many layers as fit, unasked
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.cache_ram_mib = PROMPT_CACHE_MIB if slots == 1 else ROOM_CACHE_MIB
    params.endpoint_metrics = True
    params.endpoint_slots = False  # it would show one client what the others are doing
    params.prefill_assistant = False  # as on OpenAI, a closing assistant message gets a reply of its own
    params.chat_template = template
    if (cores := os.cpu_count() or 1) <= 4:  # llama.cpp's default leaves half of a small machine idle
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = cores
    return xllamacpp.Server(params)


def is_busy(server: xllamacpp.Server) -> bool:
    lines = server.handle_metrics().splitlines()
    return any(float(line.split()[-1]) for line in lines if line.startswith("llamacpp:requests_processing"))


def serve(weights: str, files: EngineFiles, idle_seconds: float, template: str) -> None:
    key = secrets.token_urlsafe()
    with files.alive:
        server = start(weights, key, template)
        draft = files.address.with_suffix(".partial")
        draft.touch(mode=0o600)
        draft.write_text(json.dumps({"url": server.listening_address, "key": key}), encoding="utf-8")
        draft.replace(files.address)
        # Clients touch the address file with each request, and delete it to stop the engine.
        while files.address.exists():
            time.sleep(0.5)
            try:
                with files.door.acquire(timeout=0):
                    if time.time() - files.address.stat().st_mtime < idle_seconds:
                        continue
                    if is_busy(server):
                        os.utime(files.address)
                    else:
                        files.address.unlink()
            except (Timeout, FileNotFoundError):
                continue
        os._exit(0)  # llama.cpp's threads would keep an ordinary exit waiting


if __name__ == "__main__":
    weights, folder, idle, *template = sys.argv[1:]
    text = Path(template[0]).read_text(encoding="utf-8") if template else ""
    serve(weights, EngineFiles(Path(folder)), float(idle), text)
