"""The playground: edit an agent, and run it beside another version of itself."""

from switchboard.ui.playground.panel import Playground

__all__ = ["Playground"]
