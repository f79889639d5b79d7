"""`switchboard eval team`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from switchboard.course.commands import Commands
from switchboard.course.output import Result, experiment_result

if TYPE_CHECKING:
    from switchboard.evals import Case


def register(commands: Commands) -> None:
    parser = commands.add_parser("team", help="score a design end to end, and save the experiment")
    parser.add_argument("--design", default="team", help="single, supervisor, tools or team (the default)")
    offer_cases(parser)
    parser.set_defaults(handler=eval_team)


def offer_cases(parser: ArgumentParser) -> None:
    parser.add_argument("--cases", type=Path, metavar="FILE", help="your cases: JSON Lines or CSV")
    parser.add_argument("--limit", type=int, metavar="N", help="run a seeded sample of N cases")
    parser.add_argument("--resume", action="store_true", help="carry on after an interruption")


def chosen_cases(args: Namespace) -> "list[Case]":
    from switchboard.evals import load_cases, sample
    from switchboard.scoreboard.team import team_cases

    return sample(load_cases(args.cases) if args.cases else team_cases(), args.limit)


def eval_team(args: Namespace) -> Result:
    from switchboard.scoreboard.team import evaluate_team

    return experiment_result(evaluate_team(args.design, chosen_cases(args), resume=args.resume))
