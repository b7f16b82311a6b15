"""Anthropic's own API, or a server that speaks it."""

from ..credentials import Credentials, missing_setting
from ..protocol import Model
from ..provider import ModelChoice, Provider, on_own_server


def _choose(name: str, credentials: Credentials) -> ModelChoice:
    access = credentials.read(["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"], "ANTHROPIC_BASE_URL")
    key, token = access.values.get("ANTHROPIC_API_KEY"), access.values.get("ANTHROPIC_AUTH_TOKEN")
    if not key and not token:
        raise missing_setting(name, "ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN")

    def open_model() -> Model:
        import anthropic

        from ..messages_api import MessagesModel, client_settings

        client = anthropic.AsyncAnthropic(
            api_key=key,
            auth_token=None if key else token,
            base_url=access.base_url or "https://api.anthropic.com",
            # A login takes the key's usual header.
            default_headers=access.login and {**access.login, "X-Api-Key": str(key or token)},
            **client_settings(),
        )
        return MessagesModel(name, client)

    return on_own_server(open_model) if access.base_url and "claude" not in name else ModelChoice(open_model)


PROVIDER = Provider(_choose, price_list="anthropic")
