"""Ten learners on JupyterHub with one shared model: each gets answers, and none can see another's work.

Run as root on a throwaway Linux machine, since it adds ten accounts and removes them again:
`python benchmarks/hub.py`. It needs what docs/teaching.md lists under JupyterHub, and the local model.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import psutil
import requests
import websocket
from switchboard import settings

LEARNERS = 10
BIN = Path(sys.executable).parent
WORK = """
import json, os, pwd, subprocess
from switchboard import settings
from switchboard.models import get_chat_model

ask = ["switchboard", "ask", "Please refund the duplicate charge on my bill", "--json"]
replayed = json.loads(subprocess.run(ask, capture_output=True).stdout)["answer"]
live = get_chat_model(max_tokens=12).invoke("Greet {name} in three words.").text
print(json.dumps([replayed, live, str(next(settings.home().rglob("threads.db")))]))
"""
LOOK = "import json, os; print(json.dumps([os.access(path, os.R_OK) for path in {paths!r}]))"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def launch(
    stack: ExitStack, command: list[str], port: int, folder: Path, environment: dict[str, str]
) -> None:
    """Start a server, and wait until it, or a child of it, is the one that listens on the port."""
    log = stack.enter_context((folder / f"{port}.log").open("wb"))
    server = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    stack.callback(server.wait)
    stack.callback(server.terminate)
    while not any(
        found.status == "LISTEN" and found.laddr.port == port
        for process in [server, *server.children()]
        for found in process.net_connections()
    ):
        if server.poll() is not None:
            sys.exit(Path(log.name).read_text())
        time.sleep(1)


class Learner:
    def __init__(self, hub: str, name: str) -> None:
        self.hub, self.name, self.password = hub, name, secrets.token_hex()
        self.url, self.browser = f"{hub}/user/{name}", requests.Session()
        self.browser.trust_env = False

    def token(self, path: str) -> str:
        return next(c.value or "" for c in self.browser.cookies if c.name == "_xsrf" and c.path == path)

    def sign_in(self) -> None:
        while not self.browser.get(f"{self.hub}/hub/login").ok:
            time.sleep(1)
        form = {"username": self.name, "password": self.password, "_xsrf": self.token("/hub/")}
        self.browser.post(f"{self.hub}/hub/login", data=form).raise_for_status()
        deadline = time.monotonic() + 600
        while not self.browser.get(f"{self.url}/lab").url.startswith(f"{self.url}/lab"):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{self.name}'s server did not start.")
            time.sleep(3)
        self.browser.headers["X-XSRFToken"] = self.token(f"/user/{self.name}/")
        self.kernel = self.browser.post(f"{self.url}/api/kernels").json()["id"]

    def run(self, code: str) -> list:
        """What the code prints in the learner's kernel, as JSON."""
        address = f"{self.url}/api/kernels/{self.kernel}/channels"
        headers = self.browser.prepare_request(requests.Request("GET", address)).headers
        passed = {name: headers[name] for name in ("Cookie", "X-XSRFToken")}
        header = {
            "msg_id": secrets.token_hex(),
            "msg_type": "execute_request",
            "session": "",
            "version": "5.3",
        }
        request = {"header": header, "parent_header": {}, "metadata": {}, "channel": "shell"}
        with closing(
            websocket.create_connection(address.replace("http", "ws", 1), 900, header=passed)
        ) as line:
            line.send(json.dumps(request | {"content": {"code": code, "silent": False}}))
            while (content := json.loads(line.recv())["content"]).get("name") != "stdout":
                if "evalue" in content:
                    raise RuntimeError(f"{self.name}: {content['ename']}: {content['evalue']}")
        return json.loads(content["text"])

    def work(self) -> list:
        self.sign_in()
        return self.run(WORK.format(name=self.name))

    def opens(self, other: "Learner") -> bool:
        return self.browser.get(f"{other.url}/api/contents/labs", allow_redirects=False).status_code == 200


def main(stack: ExitStack) -> None:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    model, hub, hub_api, proxy_api = (free_port() for _ in range(4))
    learners = [
        Learner(f"http://127.0.0.1:{hub}", f"learner-{secrets.token_hex(3)}") for _ in range(LEARNERS)
    ]
    for learner in learners:
        subprocess.run(["useradd", "--create-home", learner.name], check=True)
        stack.callback(subprocess.run, ["userdel", "-rf", learner.name], stderr=subprocess.DEVNULL)
        subprocess.run(["chpasswd"], input=f"{learner.name}:{learner.password}", text=True, check=True)
    (folder / "learners.txt").write_text("\n".join(learner.name for learner in learners))

    environment = os.environ | {"SWITCHBOARD_SERVER_KEY": secrets.token_hex()}
    launch(stack, [str(BIN / "switchboard"), "serve-model", f"--port={model}"], model, folder, environment)
    while (
        requests.get(f"http://127.0.0.1:{model}/health", proxies={"http": ""}).status_code == 503
    ):  # loading
        time.sleep(1)
    command = [
        str(BIN / "jupyterhub"),
        f"--config={settings.data_dir() / 'classroom' / 'jupyterhub_config.py'}",
        f"--port={hub}",
        f"--JupyterHub.hub_port={hub_api}",
        f"--ConfigurableHTTPProxy.api_url=http://127.0.0.1:{proxy_api}",
    ]
    launch(stack, command, hub, folder, environment | {"SWITCHBOARD_SERVER": f"http://127.0.0.1:{model}"})

    start = time.perf_counter()
    with ThreadPoolExecutor(LEARNERS) as pool:
        replayed, live, threads = zip(*pool.map(Learner.work, learners), strict=True)
    print(f"All {LEARNERS} signed in and were answered in {time.perf_counter() - start:.0f} s.")
    print(
        f"Replayed answers: {sum('$45' in text for text in replayed)}. Live answers: {sum(map(bool, live))}."
    )
    for what, table in {
        "Thread files": [learner.run(LOOK.format(paths=threads)) for learner in learners],
        "Servers": [[learner.opens(other) for other in learners] for learner in learners],
    }.items():
        own = sum(row[number] for number, row in enumerate(table))
        print(
            f"{what} that a learner could open: {own} of their own, {sum(map(sum, table)) - own} of others'."
        )


if __name__ == "__main__":
    with ExitStack() as cleaning:
        main(cleaning)
