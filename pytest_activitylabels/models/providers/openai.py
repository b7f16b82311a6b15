"""`openai:ID`: OpenAI itself, and the gateways and servers that speak its API."""

from importlib.util import find_spec

from ...support.errors import missing_extra
from ..credentials import Credentials, missing_setting
from ..protocol import Model
from ..provider import ModelChoice, Provider, on_own_server


def _choose(name: str, credentials: Credentials) -> ModelChoice:
    if find_spec("openai") is None:
        raise missing_extra(f"--model openai:{name}", "openai")
    access = credentials.read(["OPENAI_API_KEY"], "OPENAI_BASE_URL")
    if not access.values:
        raise missing_setting(name, "OPENAI_API_KEY")

    def open_model() -> Model:
        import openai

        from ..chat_api import ChatModel
        from ..hosted import single_attempts

        client = openai.AsyncOpenAI(
            api_key=access.values.get("OPENAI_API_KEY", "none"),
            base_url=access.base_url or "https://api.openai.com/v1",
            default_headers=access.login,
            **single_attempts(openai),
        )
        return ChatModel(name, client)

    return on_own_server(open_model) if access.base_url else ModelChoice(open_model)


PROVIDER = Provider(_choose, price_list="openai")
