"""The team works in English, and puts its finished reply into the customer's language."""

import re

from langchain_core.messages import AIMessage, SystemMessage

from switchboard.search.citations import SOURCES
from switchboard.support.agents.prompts import load_prompt
from switchboard.support.agents.reader import Reader

MONEY = re.compile(r"\$(\d+)")
AMOUNT = r"(\d+(?:[.,]\d+)*)"
OTHER_MONEY = re.compile(
    rf"(?:€|£|\bR\$) ?{AMOUNT}|{AMOUNT} ?(?:€|£|(?:euros?|reais|pesos)\b)", re.IGNORECASE
)


def translated(reply: AIMessage, language: str, reader: Reader) -> AIMessage:
    """A translation that has lost an amount or the closing question is followed by the English."""
    text, marker, cited = reply.text.partition(SOURCES)
    line = " ".join(text.split())  # given paragraphs, the model writes a blank line, and a reader stops there
    wording = reader.ask([SystemMessage(load_prompt("translating"))], f"Translate into {language}:\n{line}")
    if MONEY.search(text) and not OTHER_MONEY.search(text):  # in German, a small model makes $45 "45 Euro"
        wording = OTHER_MONEY.sub(lambda found: f"${found[1] or found[2]}", wording)
    lost = set(MONEY.findall(text)) - set(re.findall(r"\d+", wording))
    if not wording or lost or (line.endswith("?") and not wording.endswith("?")):
        wording = f"{wording}\n\n{text}".strip()
    marks = reply.response_metadata | {"english": text}
    return reply.model_copy(update={"content": wording + marker + cited, "response_metadata": marks})
