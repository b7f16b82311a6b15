"""`vertex:ID`: Claude on Google Cloud's Vertex AI."""

from typing import Any

from ...support.errors import InputError, missing_extra
from ...support.secrets import protect
from ..credentials import Access, Credentials, missing_setting
from ..protocol import Model
from ..provider import ModelChoice, Provider

_TOKEN, _REGION, _PROJECT = "CLOUDSDK_AUTH_ACCESS_TOKEN", "CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID"
_KEY_FILE = "GOOGLE_APPLICATION_CREDENTIALS"
_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


def _choose(name: str, credentials: Credentials) -> ModelChoice:
    access = credentials.read([_TOKEN], "ANTHROPIC_VERTEX_BASE_URL", [_REGION, _PROJECT])
    if access.login:
        raise InputError("ANTHROPIC_VERTEX_BASE_URL cannot hold a login, since Google's own takes the same header")
    if _REGION not in access.values:
        raise missing_setting(f"vertex:{name}", f"{_REGION} (such as global)")
    return ModelChoice(lambda: _open(name, access))


def _open(name: str, access: Access) -> Model:
    try:
        from google.auth.exceptions import GoogleAuthError
    except ImportError:
        raise missing_extra(f"--model vertex:{name}", "vertex") from None
    import anthropic

    from ..messages_api import MessagesModel, client_settings

    token = access.values.get(_TOKEN)
    try:
        account, its_project = (None, None) if token else _default_account()
    except GoogleAuthError as error:
        advice = f"run `gcloud auth application-default login`, or set {_KEY_FILE} or {_TOKEN}"
        raise InputError(f"vertex:{name}: cannot sign in to Google Cloud; {advice} ({error})") from None
    if not (project := access.values.get(_PROJECT, its_project)):
        raise missing_setting(f"vertex:{name}", _PROJECT)
    client = anthropic.AsyncAnthropicVertex(
        region=access.values[_REGION],
        project_id=project,
        access_token=token,
        credentials=account,
        base_url=access.base_url,
        **client_settings(),
    )
    return MessagesModel(name, client, (GoogleAuthError,), for_sampling={"anthropic_version": "vertex-2023-10-16"})


def _default_account() -> tuple[Any, str | None]:
    """Signs in once. Left to the SDK, each of the first requests would."""
    import google.auth
    from google.auth.transport.requests import Request

    account: Any
    account, project = google.auth.default(_SCOPES)
    account.refresh(Request())
    protect(account.token)
    return account, project


PROVIDER = Provider(_choose, price_list="google")
