"""ConnectTel, a fictional carrier, and the support system built on its records."""

from switchboard.support.connecttel import connecttel_desks
from switchboard.support.context import Context
from switchboard.support.designs import DESIGNS, build_design
from switchboard.support.desks import Desk
from switchboard.support.records import Records
from switchboard.support.specialists import build_specialist

__all__ = ["DESIGNS", "Context", "Desk", "Records", "build_design", "build_specialist", "connecttel_desks"]
