"""The one way the course gets a model."""

from pathlib import PurePath
from typing import Any

from langchain_core.language_models import BaseChatModel

from switchboard import settings
from switchboard.models.spec import ModelSpec, Role, model_spec

LOCAL_URL = "http://127.0.0.1/v1"  # never dialled: the transport answers


def get_chat_model(role: Role = "worker", *, model: str | None = None, **options: Any) -> BaseChatModel:
    """The chat model that the settings choose for a role. Nothing is downloaded or started until it is needed.

    `model` overrides the settings and is spelled like SWITCHBOARD_MODEL. Other options, such as
    `temperature`, `seed` and `max_tokens`, go to its LangChain class, as far as the model takes them.
    """
    spec = ModelSpec.parse(model) if model else model_spec(role)
    options = {"temperature": 0} | options
    if not spec.is_local:
        from switchboard.models.hosted.building import hosted_model

        return hosted_model(spec, options)
    from langchain_openai import ChatOpenAI  # here, since OpenAI's SDK is slow to import

    return ChatOpenAI(**_local(spec) | options)


def is_local(model: BaseChatModel) -> bool:
    return getattr(model, "openai_api_base", "") == LOCAL_URL


def _local(spec: ModelSpec) -> dict[str, Any]:
    import httpx2

    from switchboard.models.replay.transport import LocalTransport

    transport = LocalTransport(spec)
    return {
        "model": PurePath(spec.name).name,
        "base_url": LOCAL_URL,
        "api_key": "local",
        "http_client": httpx2.Client(transport=transport, trust_env=False),
        "http_async_client": httpx2.AsyncClient(transport=transport, trust_env=False),
        "openai_proxy": None,
        "stream_usage": True,
        "use_responses_api": False,
        "timeout": settings.seconds("SWITCHBOARD_TIMEOUT", 300),
        "max_retries": 0,
        "max_tokens": 200,  # a small model can ramble, at ten tokens a second
        "seed": 0,
    }
