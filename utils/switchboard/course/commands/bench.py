"""`switchboard bench`: the designs side by side."""

import os
from argparse import Namespace

from switchboard.course.commands import Commands
from switchboard.course.commands.eval_team import chosen_cases, offer_cases
from switchboard.course.output import Result


def register(commands: Commands) -> None:
    parser = commands.add_parser("bench", help="run the four designs live on the same cases")
    parser.add_argument("--design", action="append", help="run only this one; give it again for another")
    offer_cases(parser)
    parser.set_defaults(handler=bench)


def bench(args: Namespace) -> Result:
    from switchboard.scoreboard.bench import run_bench
    from switchboard.support import DESIGNS

    # Recorded calls were timed on other days and machines, so a ratio of them would mean little.
    os.environ.setdefault("SWITCHBOARD_RECORDINGS", "off")
    found = run_bench(chosen_cases(args), args.design or DESIGNS, args.resume)
    ran = any(experiment.failed_runs < experiment.n for experiment in found.experiments.values())
    return Result(found.report(), found.to_json(), ok=ran)
