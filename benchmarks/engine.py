"""`switchboard serve-model` beside llama.cpp's own server, on the same weights, with one client and with eight.

Run with `python benchmarks/engine.py [PATH_TO_LLAMA_SERVER ...]`. A peer has its own defaults, with the same threads,
template, slots and context. Every reply has the same number of tokens.
"""

import os
import secrets
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx2
import psutil
from switchboard import settings
from switchboard.models.local import engine, weights
from switchboard.models.local.server import ROOM_SLOTS
from switchboard.models.spec import ModelSpec

KEY, TOKENS = secrets.token_hex(), 32
SHORT = "You help the customers of a phone, internet and TV company. Answer in two plain sentences."
GUIDE = (settings.data_dir() / "knowledge" / "refunds.md").read_text(encoding="utf-8")[:1200]
LONG = f"Answer by quoting this guide word for word.\n\n{GUIDE}"
# No question is asked twice, so that no answer is ready.
WARMING = ["a bill", "a plan", "a SIM", "a PIN"]
ALONE = ["a router", "roaming", "an eSIM", "fibre", "a data cap", "autopay", "voicemail", "a hotspot"]
TOGETHER = ["a modem", "tethering", "a PUK", "cable", "a late fee", "porting", "call waiting", "a firewall"]
QUOTED = ["a refund", "the limit", "the wait", "refunded", "not refunded", "a credit", "approval", "the rule"]


def ask(url: str, system: str, subject: str) -> None:
    messages = [{"role": "system", "content": system}, {"role": "user", "content": f"What is {subject}?"}]
    request = {"messages": messages, "max_tokens": TOKENS, "temperature": 0, "ignore_eos": True}
    headers = {"Authorization": f"Bearer {KEY}"}
    reply = httpx2.post(
        f"{url}/v1/chat/completions", json=request, headers=headers, timeout=None, trust_env=False
    )
    assert reply.raise_for_status().json()["usage"]["completion_tokens"] == TOKENS


def measure(name: str, command: list[str]) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {"SWITCHBOARD_SERVER_KEY": KEY, "LLAMA_API_KEY": KEY}
    quiet, url = subprocess.DEVNULL, f"http://127.0.0.1:{port}"
    server = psutil.Popen([*command, "--port", str(port)], env=environment, stdout=quiet, stderr=quiet)

    def seconds(clients: int, system: str, subjects: list[str]) -> float:
        start = time.perf_counter()
        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(partial(ask, url, system), subjects))
        return time.perf_counter() - start

    try:
        while not (server.net_connections() and httpx2.get(f"{url}/health", trust_env=False).is_success):
            if server.poll() is not None:
                sys.exit(f"{name} did not start.")
            time.sleep(1)
        seconds(len(WARMING), SHORT, WARMING)
        # Half before and half after, so that a machine which slows down favours neither.
        alone, together = seconds(1, SHORT, ALONE[:4]), seconds(8, SHORT, TOGETHER)
        alone += seconds(1, SHORT, ALONE[4:])
        print(
            f"{name}: one after another {alone:.0f} s, together {together:.0f} s ({alone / together:.2f}); "
            f"together on a long new prompt {seconds(8, LONG, QUOTED):.0f} s; "
            f"{server.memory_info().rss / 1e9:.1f} GB",
            flush=True,
        )
    finally:
        server.kill()


if __name__ == "__main__":
    spec = ModelSpec.parse("local")
    options = {
        "--model": weights.prepare_model(spec),
        "--chat-template-file": engine.template_path(spec),
        "--threads": os.cpu_count(),
        "--parallel": ROOM_SLOTS,
        "--ctx-size": ROOM_SLOTS * engine.CONTEXT_TOKENS,
    }
    serve = [sys.executable, "-m", "switchboard", "serve-model"]
    measure("serve-model", serve)
    measure("serve-model --slots 1", [*serve, "--slots", "1"])
    for peer in sys.argv[1:]:
        measure(peer, [peer, "--jinja", *(str(part) for pair in options.items() for part in pair)])
