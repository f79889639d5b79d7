"""The examples in a supervisor's prompt. Each is a paragraph:

Customer: My TV is black, and what do I owe?
About: a TV fault; a balance => technical, billing
"""

import re
from collections.abc import Mapping

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolCall

from switchboard.models.chat import is_local

EXAMPLE = re.compile(r"\n\nCustomer: ((?:(?!\n\nCustomer: )[\s\S])+?)\n(About: .+) => (.+)")
DONE = "Done"  # in place of the desks


def instructions(prompt: str, model: BaseChatModel, desk_of: Mapping[str, str]) -> list[AnyMessage]:
    """The prompt as messages. `desk_of` is from a tool's name to its desk.

    A small model learns more from examples that are turns of its own: to say what the message is about, to make the
    calls, and to stop. Any other model reads them as text, since an API refuses a call that has no result. It gets
    none with a desk's notes, which a scripted model would take for real ones.
    """
    if not is_local(model):
        return [SystemMessage(EXAMPLE.sub(lambda found: "" if "<notes>" in found[1] else found[0], prompt))]
    tool_of = {desk: tool for tool, desk in desk_of.items()}
    messages: list[AnyMessage] = [SystemMessage(EXAMPLE.sub("", prompt))]
    for number, (asked, about, chosen) in enumerate(EXAMPLE.findall(prompt)):
        desks = [desk.strip() for desk in chosen.split(",")]
        if desks == [DONE]:
            messages += [HumanMessage(asked), AIMessage(f"{about}\n{DONE}")]
        elif set(desks) <= set(tool_of):
            calls = [ToolCall(name=tool_of[desk], args={}, id=f"example_{number}_{desk}") for desk in desks]
            messages += [HumanMessage(asked), AIMessage(f"{about}\n", tool_calls=calls)]
    return messages
