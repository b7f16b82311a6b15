"""`bedrock:ID`: Claude on Amazon Bedrock."""

import logging
from importlib.util import find_spec
from typing import Any

from ...support.errors import InputError, missing_extra
from ...support.secrets import protect
from ..credentials import Access, Credentials, missing_setting
from ..protocol import Model
from ..provider import ModelChoice, Provider

_KEYS = ["AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]
_SETTINGS = ["AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE"]
# Bedrock has the version that the SDK sends only for Claude 4.7 and later, and an id need not show which model it is.
_API_VERSION = "bedrock-2023-05-31"


def _choose(name: str, credentials: Credentials) -> ModelChoice:
    if find_spec("boto3") is None:
        raise missing_extra(f"--model bedrock:{name}", "bedrock")
    access = credentials.read(_KEYS, "ANTHROPIC_BEDROCK_BASE_URL", _SETTINGS)
    if access.login:
        raise InputError("ANTHROPIC_BEDROCK_BASE_URL cannot hold a login, since AWS's own takes the same header")
    return ModelChoice(lambda: _open(name, access))


def _open(name: str, access: Access) -> Model:
    import anthropic
    from botocore.exceptions import BotoCoreError, ClientError

    from ..messages_api import MessagesModel, client_settings

    # Its debug lines hold session tokens and secret keys, so they are only for whoever asks for them by name.
    if not (logger := logging.getLogger("botocore")).level:
        logger.setLevel(logging.INFO)
    try:
        login = _login(f"bedrock:{name}", access.values)
    except (BotoCoreError, ClientError) as error:
        raise InputError(f"bedrock:{name}: cannot sign in to AWS: {error}") from None
    client = anthropic.AsyncAnthropicBedrock(base_url=access.base_url, **login, **client_settings())
    return MessagesModel(name, client, (BotoCoreError, ClientError), fields={"anthropic_version": _API_VERSION})


def _login(model: str, values: dict[str, str]) -> dict[str, Any]:
    """The client's arguments. AWS's own search for credentials runs here, so that it fails before any request."""
    import boto3

    token, key, secret, session_token = map(values.get, _KEYS)
    profile = values.get("AWS_PROFILE")
    session = boto3.Session(key, secret, session_token, profile_name=profile)
    if not (region := values.get("AWS_REGION") or values.get("AWS_DEFAULT_REGION") or session.region_name):
        raise missing_setting(model, "AWS_REGION")
    if token:
        return {"aws_region": region, "api_key": token}
    if not (found := session.get_credentials()):
        raise missing_setting(model, "an AWS profile, AWS_ACCESS_KEY_ID or AWS_BEARER_TOKEN_BEDROCK")
    frozen = found.get_frozen_credentials()
    for value in filter(None, (frozen.access_key, frozen.secret_key, frozen.token)):
        protect(value)
    keys = {"aws_access_key": key, "aws_secret_key": secret, "aws_session_token": session_token}
    return {"aws_region": region, "aws_profile": profile, **keys}


PROVIDER = Provider(_choose, price_list="aws")
