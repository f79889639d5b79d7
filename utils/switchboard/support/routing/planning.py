"""From what a message asks to jobs: which desk does what, and which waits for another."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from switchboard.support.agents.desks import Desk, Topic
from switchboard.support.app import ESCALATION, REFUSAL
from switchboard.support.conversation.reading import Request
from switchboard.support.routing.router import SURE, Router, Task

TRUSTED = 0.8  # above this, the router's word counts against the model's
UNLIKELY = 0.1  # below this, so does its doubt


class Step(TypedDict):
    desk: str
    topic: str  # such as "usage"
    text: str  # the desk's part of the message
    gist: str
    detail: str
    doubted: NotRequired[bool]  # an action must then be confirmed


class Job(TypedDict):
    desk: str
    tasks: list[Step]
    wave: int  # jobs of one wave run together, and see the answers of earlier waves


def step(topic: str, text: str, gist: str = "", detail: str = "") -> Step:
    """`topic` is written `desk.topic`."""
    desk, _, name = topic.partition(".")
    return Step(desk=desk, topic=name, text=text, gist=gist, detail=detail)


def full_topic(found: Step) -> str:
    """Its topic, written `desk.topic`."""
    return f"{found['desk']}.{found['topic']}"


def routed(tasks: Sequence[Task]) -> list[Step]:
    return [step(task.topic, task.text) for task in tasks]


def place(request: Request, text: str, desks: Sequence[Desk], router: Router) -> Step:
    """The routine for a request. The router settles what the label leaves open, and checks a refusal."""
    guess = router.route(text).tasks[0]
    owners = {
        desk.name: f"{desk.name}.{name}"
        for desk in desks
        for name, topic in desk.topics.items()
        if topic.label == request.label
    }
    undescribed = {desk.name for desk in desks if not desk.topics}
    if request.label in undescribed and not owners:
        owners = {request.label: router.topic_of(request.label, text)}
    # The model has seen few examples of an undescribed desk, and it turns away more customers than the router.
    overruled = guess.confidence >= (SURE if REFUSAL in owners else TRUSTED)
    overruled &= guess.desk in undescribed or REFUSAL in owners
    odds, with_tools = router.desks(text), {desk.name for desk in desks if not desk.routines}
    # Never towards a desk that only searches: the router sends there whatever it has not seen.
    if request.label in undescribed and guess.desk in with_tools & router.well_taught:
        searches = request.label not in with_tools
        overruled |= odds.get(request.label, 0) < UNLIKELY or (searches and guess.confidence >= SURE)
    if not owners or (overruled and guess.desk not in owners):
        # On a weak guess against a refusal, a record would be off the point.
        weak = REFUSAL in owners and guess.confidence < TRUSTED and not acts(guess.topic, desks)
        return step((weak and search_of(guess.desk, desks)) or guess.topic, text, request.gist)
    if len(owners) > 1 and guess.desk == REFUSAL and guess.confidence >= TRUSTED:
        return step(guess.topic, text, request.gist)
    likeliest = max(owners, key=lambda name: odds.get(name, 0))
    return step(owners[likeliest], text, request.gist, request.detail)


def acts(topic: str, desks: Sequence[Desk]) -> bool:
    return any(f"{d.name}.{name}" == topic and t.acts for d in desks for name, t in d.topics.items())


def topic_of(found: Step, desks: Sequence[Desk]) -> Topic | None:
    return next((desk.topics.get(found["topic"]) for desk in desks if desk.name == found["desk"]), None)


def search_of(desk: str, desks: Sequence[Desk]) -> str:
    """A topic that several desks share is a search, which unlike a record can end in "I do not know"."""
    topics = [(each.name, name, topic) for each in desks for name, topic in each.topics.items()]
    shared = [topic for *_, topic in topics]
    return next((f"{d}.{name}" for d, name, topic in topics if d == desk and shared.count(topic) > 1), "")


def searched_instead(read: Step, desks: Sequence[Desk], router: Router) -> Step:
    """The model takes "does unused data roll over?" for a question about the records. The router knows better."""
    guess, *others = router.route(read["text"]).tasks
    instead = step(guess.topic, read["text"], read["gist"])
    ours, theirs = topic_of(read, desks), topic_of(instead, desks)
    searches = guess.topic == search_of(guess.desk, desks)
    if others or not searches or not ours or ours.acts or ours == theirs or guess.confidence < SURE:
        return read
    return instead


def plan(steps: Sequence[Step], desks: Sequence[Desk]) -> list[Job]:
    """Questions go first and together, one job a desk. Then each action in turn, since it may hang on their answers."""
    actions = [s for s in steps if acts(full_topic(s), desks) or s["desk"] == ESCALATION]
    questions = [s for s in steps if s not in actions]
    jobs = [
        Job(desk=desk, tasks=[s for s in questions if s["desk"] == desk], wave=0)
        for desk in dict.fromkeys(s["desk"] for s in questions)
    ]
    actions.sort(key=lambda action: action["desk"] == ESCALATION)  # the ticket should hold all the rest
    return jobs + [Job(desk=s["desk"], tasks=[s], wave=wave) for wave, s in enumerate(actions, 1)]
