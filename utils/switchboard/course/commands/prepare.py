"""`switchboard prepare`: download now what would otherwise be downloaded on first need."""

import argparse
from typing import get_args

from switchboard.course.commands import Commands
from switchboard.course.output import Result


def register(commands: Commands) -> None:
    parser = commands.add_parser("prepare", help="download every model now, to work offline later")
    parser.set_defaults(handler=run)


def run(args: argparse.Namespace) -> Result:
    from switchboard.models.embeddings import DEFAULT, prepare_embeddings
    from switchboard.models.spec import Role, model_spec
    from switchboard.models.weights import prepare_model

    specs = dict.fromkeys(model_spec(role) for role in get_args(Role))
    ready = {DEFAULT: str(prepare_embeddings())}
    ready |= {spec.name: str(prepare_model(spec)) for spec in specs if spec.is_local}
    return Result("\n".join(f"{name} is ready in {path}" for name, path in ready.items()), {"models": ready})
