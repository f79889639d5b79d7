"""HTTP clients for an OpenAI-compatible server that turn the mistakes of a first set-up into sentences.

Rate limits and server faults pass through, so that the SDK can retry them.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
import openai

from switchboard.models import spending
from switchboard.models.failures import ModelFailure, ModelTimeout, ModelUnreachable


class HostedClient(openai.DefaultHttpxClient):
    def send(self, request: httpx2.Request, **kwargs: Any) -> httpx2.Response:
        spending.count_call()
        with _explained(request):
            response = super().send(request, **kwargs)
        if mistake := _mistake(request, response):
            response.close()
            raise mistake
        return response


class AsyncHostedClient(openai.DefaultAsyncHttpxClient):
    async def send(self, request: httpx2.Request, **kwargs: Any) -> httpx2.Response:
        await asyncio.to_thread(spending.count_call)
        with _explained(request):
            response = await super().send(request, **kwargs)
        if mistake := _mistake(request, response):
            await response.aclose()
            raise mistake
        return response


@contextmanager
def _explained(request: httpx2.Request) -> Iterator[None]:
    try:
        yield
    except (httpx2.ConnectError, httpx2.ConnectTimeout):
        raise ModelUnreachable(
            f"Could not connect to the model at {_server(request)}: start that server, or check the network "
            "and OPENAI_BASE_URL."
        ) from None
    except httpx2.TimeoutException:
        raise ModelTimeout.after(request.extensions["timeout"]["read"]) from None


def _mistake(request: httpx2.Request, response: httpx2.Response) -> ModelFailure | None:
    # The server's own words are left out: OpenAI's quote part of the key.
    if response.status_code == 401:
        return ModelFailure(f"{_server(request)} rejected the key: set OPENAI_API_KEY to a valid one.")
    if response.status_code == 404:
        return ModelFailure(
            f"{_server(request)} does not know this model: check the name after openai: in SWITCHBOARD_MODEL, "
            "and that OPENAI_BASE_URL ends in /v1."
        )
    return None


def _server(request: httpx2.Request) -> str:
    return request.url.netloc.decode()
