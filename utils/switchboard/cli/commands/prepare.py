"""`switchboard prepare`: download now what would otherwise be downloaded on first need."""

import argparse
import sys
from pathlib import Path
from typing import get_args

from switchboard.cli.commands import Commands
from switchboard.cli.output import Result


def register(commands: Commands) -> None:
    parser = commands.add_parser("prepare", help="download every model now, or pack an offline kit")
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--kit", type=Path, metavar="DIR", help="also pack the models and wheels, for a workshop"
    )
    where.add_argument("--from-kit", type=Path, metavar="DIR", help="take the models from a kit")
    where.add_argument(
        "--compile", action="store_true", help="only build the engine for this processor, to make it faster"
    )
    parser.add_argument(
        "--platform",
        action="append",
        help="for a kit: windows, mac, mac-intel, linux or linux-arm; repeat for more",
    )
    parser.add_argument("--python", action="append", metavar="3.N", help="for a kit; repeat for more")
    parser.set_defaults(handler=run)


def run(args: argparse.Namespace) -> Result:
    from switchboard.course.setup import kit
    from switchboard.models import embeddings, entailment
    from switchboard.models.local.compiling import compile_engine
    from switchboard.models.local.weights import prepare_model
    from switchboard.models.spec import Role, model_spec
    from switchboard.support import current_app

    if args.compile:
        compile_engine()
        return Result("The engine is compiled. One that is running must be restarted.", {"compiled": True})
    if args.from_kit:
        copied = kit.unpack_models(args.from_kit.expanduser())
        return Result(f"Files copied from the kit: {copied}.", {"copied": copied})
    if folder := args.kit and args.kit.expanduser():
        kit.pack_wheels(
            folder, args.platform or [kit.this_platform()], args.python or [f"3.{sys.version_info.minor}"]
        )
    specs = dict.fromkeys(model_spec(role) for role in get_args(Role))
    ready = {
        embeddings.DEFAULT: embeddings.prepare_embeddings(),
        entailment.NAME: entailment.prepare_entailment(),
    }
    if own := current_app().embeddings:
        ready[own] = embeddings.prepare_embeddings(own)
    ready |= {spec.name: prepare_model(spec) for spec in specs if spec.is_local}
    lines = [f"{name} is ready in {path}" for name, path in ready.items()]
    if folder:
        kit.pack_models(folder, ready.values())
        lines.append(
            f"The kit is ready. In a copy of the course, learners run: python start.py --kit {args.kit}"
        )
    return Result("\n".join(lines), {"models": {name: str(path) for name, path in ready.items()}})
