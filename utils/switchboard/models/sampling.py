"""Which repeat of an experiment a model call belongs to. The local model adds it to the request's seed."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_repeat: ContextVar[int] = ContextVar("switchboard_repeat", default=0)
repeat = _repeat.get


@contextmanager
def repeated(number: int) -> Iterator[None]:
    token = _repeat.set(number)
    try:
        yield
    finally:
        _repeat.reset(token)
