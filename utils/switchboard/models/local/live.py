"""Ask the local engine for one reply."""

import json
import time
from collections import defaultdict
from collections.abc import Generator, Iterator
from functools import partial

import httpx2

from switchboard import settings
from switchboard.models.failures import ModelFailure, ModelTimeout, ModelUnreachable
from switchboard.models.local import bare_calls, engine
from switchboard.models.replay.recordings import Json, Reply
from switchboard.models.spec import ModelSpec
from switchboard.models.thoughts import ThoughtFilter, without_thoughts
from switchboard.models.waiting import live_call

ROOM_TO_THINK = 2048  # tokens: half of the context


def generate(spec: ModelSpec, request: Json, timeout: float | None) -> Iterator[str | Reply]:
    """Yield the text as it is written, then the whole reply. Closing the iterator stops the engine's work."""
    ask, template = partial(_answer, spec, timeout=timeout), engine.template_path(spec)
    if template is None:  # ours have thinking off already
        request = {"chat_template_kwargs": {"enable_thinking": False}} | request
    bare = request.get("tools") and template and template.stem == "smollm3"
    with live_call():
        yield from bare_calls.reading(ask, request) if bare else ask(request)


def _answer(spec: ModelSpec, request: Json, timeout: float | None) -> Iterator[str | Reply]:
    """A model that thinks all the same may reach the limit, or a stop text, first. It is asked again with room."""
    reply, thought = yield from _generate(spec, request, timeout)
    if thought and reply.is_empty:
        roomy = {name: value for name, value in request.items() if name != "stop"}
        roomy["max_completion_tokens"] = request.get("max_completion_tokens", 0) + ROOM_TO_THINK
        reply, _ = yield from _generate(spec, roomy, timeout)
        if reply.is_empty:
            raise ModelFailure(
                "The local model thought and gave no answer: set SWITCHBOARD_MODEL to one that thinks less."
            )
    yield reply


def _generate(
    spec: ModelSpec, request: Json, timeout: float | None
) -> Generator[str, None, tuple[Reply, bool]]:
    """Yields the text without any reasoning. Returns the reply, and whether there was any."""
    written, finish, thought = ThoughtFilter(), "", False
    calls: dict[int, Json] = defaultdict(lambda: {"name": "", "arguments": ""})
    for event in _events(engine.ensure_running(spec), request, timeout):
        for choice in event["choices"]:
            finish = choice["finish_reason"] or finish
            thought |= bool(choice["delta"].get("reasoning_content"))
            yield from filter(None, [written.feed(choice["delta"].get("content") or "")])
            for call in choice["delta"].get("tool_calls", []):
                for part, more in call["function"].items():
                    calls[call["index"]][part] += more
        if (usage := event.get("usage")) and finish:
            yield from filter(None, [written.end()])
            seconds = round((event["timings"]["prompt_ms"] + event["timings"]["predicted_ms"]) / 1000, 2)
            text, tokens = (
                without_thoughts(written.text),
                (usage["prompt_tokens"], usage["completion_tokens"]),
            )
            return Reply(
                text, list(calls.values()), finish, *tokens, seconds
            ), thought or text != written.text
    raise _stopped()


def _events(address: engine.Address, request: Json, timeout: float | None) -> Iterator[Json]:
    started = time.monotonic()
    # Never with `id_slot`: asked for a busy slot, llama.cpp loads this prompt under the reply that it is writing.
    options = {"stream": True, "stream_options": {"include_usage": True}}
    try:
        with httpx2.stream(
            "POST",
            f"{address.url}/v1/chat/completions",
            json=request | options,
            headers={"Authorization": f"Bearer {address.key}"},
            timeout=timeout,
            trust_env=False,  # a company proxy cannot reach our loopback
        ) as response:
            if response.status_code == 401:
                raise ModelFailure(
                    "The shared model rejected the key: set SWITCHBOARD_SERVER_KEY to the teacher's."
                )
            if response.is_error and "json" not in response.headers.get("Content-Type", ""):
                raise _stopped()
            if response.is_error:
                raise _refusal(json.loads(response.read()).get("error") or {})
            for line in response.iter_lines():
                if timeout and time.monotonic() - started > timeout:
                    raise ModelTimeout.after(timeout)
                if line.startswith("data: {"):
                    event = json.loads(line.removeprefix("data: "))
                    if "error" in event:
                        raise _refusal(event["error"])
                    yield event
    except httpx2.TimeoutException:
        raise ModelTimeout.after(timeout) from None
    except httpx2.TransportError:
        raise _stopped() from None


def _stopped() -> ModelUnreachable:
    if settings.setting("SWITCHBOARD_SERVER"):
        return ModelUnreachable(
            "The shared model gave no reply: check SWITCHBOARD_SERVER, and that it is running."
        )
    return ModelUnreachable("The local engine stopped before it had replied: run this again to restart it.")


def _refusal(error: Json) -> ModelFailure:
    if error.get("type") == "unavailable_error":
        return ModelUnreachable("The shared model is still loading: run this again in a minute.")
    if error.get("type") == "exceed_context_size_error":
        return ModelFailure(
            f"The prompt is longer than the {engine.CONTEXT_TOKENS} tokens the local model is given: "
            "shorten it, or start a new thread."
        )
    return ModelFailure(
        f"The local engine could not serve the request ({error.get('message')}): change the prompt."
    )
