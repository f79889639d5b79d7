"""JupyterHub for a class on one Linux machine. docs/teaching.md says how to run it.

Each learner is a system account with a password of their own, so the system keeps their files apart.
"""

import os
import sys
from pathlib import Path

c = get_config()  # noqa: F821, as JupyterHub provides it

c.JupyterHub.ip = "127.0.0.1"  # passwords cross this connection: put a proxy with TLS in front
c.Authenticator.allowed_users = set(Path("learners.txt").read_text(encoding="utf-8-sig").split())

# Before each start: close the home folder to others, and copy in whatever of the course is not there yet.
c.Spawner.cmd = [
    "sh",
    "-c",
    'umask 077 && chmod 700 "$HOME" && switchboard init "$HOME/course" && cd "$HOME/course" '
    '&& exec jupyterhub-singleuser "$@"',
    "sh",
]
c.Spawner.default_url = "/lab/tree/notebooks/00_setup.ipynb"
c.Spawner.start_timeout = c.Spawner.http_timeout = 300  # a whole room starts at once
c.Spawner.environment = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath])}
# The room's model, and the way out to the network. Nothing else of the teacher's reaches a learner.
c.Spawner.env_keep = [
    "SWITCHBOARD_SERVER",
    "SWITCHBOARD_SERVER_KEY",
    "LANG",
    "HTTPS_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "HF_ENDPOINT",
    *(name for name in os.environ if name.startswith("HF_HUB_") and "CACHE" not in name),
]
