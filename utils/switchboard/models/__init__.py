"""The model layer: one chat model for every lesson, its local engine, its recordings and a scripted stand-in."""

from switchboard.models.chat import get_chat_model
from switchboard.models.fakes import ScriptedModel, broken_call, calls, scripted, together
from switchboard.models.provenance import Provenance, provenance

__all__ = [
    "Provenance",
    "ScriptedModel",
    "broken_call",
    "calls",
    "get_chat_model",
    "provenance",
    "scripted",
    "together",
]
