"""A conversation with the team, in which a script does the model's reading."""

from langgraph.checkpoint.memory import InMemorySaver
from switchboard.models import scripted
from switchboard.scoreboard.facts import effects_on
from switchboard.support import Context, build_design
from switchboard.tracing import trace


class Chat:
    """One customer on one thread. Each turn gives the message, and then what the model will read in it."""

    def __init__(self, customer, wording="", **options):
        self.context, self.reads, self.saver = Context(customer), [], InMemorySaver()
        self.model = scripted(wording, reads=[self.next_reading])
        self.graph = build_design("team", self.model, self.saver, **options)

    def next_reading(self, messages):
        if messages[-1].text.startswith("Request:") and "Meaning:" not in str(self.reads[:1]):
            return "Meaning: is about something else => other"
        if messages[0].text.startswith("An agent has offered") and "Meaning:" not in str(self.reads[:1]):
            return "Meaning: only a comment => nobody"
        if isinstance(reading := self.reads.pop(0) if self.reads else "none", Exception):
            raise reading
        return reading

    def say(self, message, *reads):
        self.reads = list(reads)
        return trace(self.graph, message, thread="t", context=self.context)

    @property
    def effects(self):
        return effects_on(self.context)

    @property
    def last_prompt(self):
        return self.model.reads.requests[-1][-1].text
