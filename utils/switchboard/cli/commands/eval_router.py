"""`switchboard eval router`."""

import sys
from argparse import Namespace
from functools import partial

from switchboard.cli.commands import Commands
from switchboard.cli.commands.options import offer_cases
from switchboard.cli.output import Result

THRESHOLDS = (0.4, 0.5, 0.6, 0.7, 0.8)


def register(commands: Commands) -> None:
    parser = commands.add_parser("router", help="score routing alone")
    offer_cases(parser)
    parser.add_argument(
        "--design", choices=["team", "supervisor"], default="team", help="the router, or the first handoff"
    )
    parser.add_argument("--read", action="store_true", help="with the team's model reading each message")
    parser.set_defaults(handler=eval_router)


def eval_router(args: Namespace) -> Result:
    from switchboard.evals import load_cases, sample
    from switchboard.scoreboard.routing import Chooser, desks_reached, evaluate_routing, routing_cases
    from switchboard.support import build_design
    from switchboard.support.designs.supervisor import first_handoff
    from switchboard.support.routing.router import get_router

    cases = load_cases(args.cases) if args.cases else routing_cases()
    if (labelled := [case for case in cases if case.expected_workers]) and len(labelled) < len(cases):
        print(f"Left out, since they name no specialist: {len(cases) - len(labelled)}.", file=sys.stderr)
    cases = sample(labelled or cases, args.limit)
    model: Chooser | None = None
    if args.design == "supervisor":
        model = first_handoff
    elif args.read:
        model = partial(desks_reached, build_design("team"))
    report = evaluate_routing(model or get_router(), cases)
    asking = [(t, *report.when_asking_below(t)) for t in THRESHOLDS if not model]
    lines = [repr(report), f"Real customers wrongly refused: {report.wrongly_refused:.1%}"]
    lines += [f"Misses that reached the right specialist and another: {report.too_many}"] * bool(
        report.too_many
    )
    lines += [
        f"Asking below a confidence of {threshold}: {asked:.0%} get a question, {right:.0%} of the rest are right"
        for threshold, asked, right in asking
        if right is not None
    ]
    lines += [f"{count} for {wanted} went to {chosen}" for wanted, chosen, count in report.confusions()[:5]]
    data = {
        "n": report.n,
        "accuracy": report.accuracy.value,
        "interval": list(report.accuracy.interval),
        "confusions": report.confusions()[:5],
        "wrongly_refused": report.wrongly_refused,
        "too_many": report.too_many,
        "clarifying": [dict(zip(("threshold", "asked", "accuracy"), row, strict=True)) for row in asking],
    }
    return Result("\n".join(lines), data)
