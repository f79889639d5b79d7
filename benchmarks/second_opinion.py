"""When the router is unsure, ask the customer or the model? `python benchmarks/second_opinion.py [CASES]`. Live."""

import argparse

from switchboard.evals import load_cases
from switchboard.scoreboard.routing import evaluate_routing, routing_cases
from switchboard.support.router import SURE, get_router
from switchboard.support.supervisor import first_handoff


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="?")
    path = parser.parse_args().cases
    router = get_router()
    guesses = evaluate_routing(router, load_cases(path) if path else routing_cases()).guesses
    unsure = [guess for guess in guesses if guess.confidence < SURE and len(guess.expected) == 1]
    cases = [guess.case for guess in unsure]
    offered = sum(guess.expected[0] in list(router.desks(guess.case.question))[:2] for guess in unsure)
    print(f"the router's best guess: {evaluate_routing(router, cases)}")
    print(f"the model's first handoff: {evaluate_routing(first_handoff, cases)}")
    print(f"the right desk is one of the router's two best: {offered} of {len(cases)}")


if __name__ == "__main__":
    main()
