"""`switchboard serve-model`: one local model for a whole room."""

import os
import socket
import sys
import time
from argparse import Namespace

from switchboard.cli.commands import Commands
from switchboard.cli.commands.options import require_free
from switchboard.cli.output import Result
from switchboard.errors import SwitchboardError

LOOPBACK = ("127.0.0.1", "localhost")
SHORTEST_KEY = 8


def register(commands: Commands) -> None:
    parser = commands.add_parser("serve-model", help="share the local model with a room")
    parser.add_argument("--host", default=LOOPBACK[0], help="any but loopback needs SWITCHBOARD_SERVER_KEY")
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument(
        "--slots",
        type=int,
        choices=range(1, 65),
        metavar="N",
        help="requests answered at once (4)",
    )
    parser.set_defaults(handler=serve)


def serve(args: Namespace) -> Result:
    from switchboard.models.local import engine, server, weights
    from switchboard.models.spec import model_spec

    key, spec = engine.server_key(), model_spec()
    if args.host not in LOOPBACK and len(key) < SHORTEST_KEY:
        raise SwitchboardError(
            f"Anyone who can reach {args.host} could use the model: set SWITCHBOARD_SERVER_KEY to {SHORTEST_KEY} "
            "characters or more."
        )
    if not spec.is_local:
        raise SwitchboardError("Only a local model can be shared: set SWITCHBOARD_MODEL=local.")
    require_free(args.host, args.port)
    model = str(weights.prepare_model(spec))
    running = server.start(
        model, key, engine.template(spec), args.host, args.port, args.slots or server.ROOM_SLOTS
    )
    address = running.listening_address.replace("0.0.0.0", socket.gethostname())
    lines = [f"SWITCHBOARD_MODEL={spec.label}", f"SWITCHBOARD_SERVER={address}"]
    lines += ["SWITCHBOARD_SERVER_KEY=<the key that you set>"] * bool(key)
    print(
        "Serving until Ctrl-C. Learners put this in their .env:",
        *lines,
        sep="\n",
        file=sys.stderr,
        flush=True,
    )
    try:
        while True:
            time.sleep(60)
    except KeyboardInterrupt:
        os._exit(0)  # llama.cpp's threads would keep an ordinary exit waiting
