"""A provider's keys and settings are found here. Each key that is read is redacted from then on."""

import base64
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ..support.errors import InputError
from ..support.files import MEGABYTE, open_text
from ..support.secrets import protect

AWS_KEYS = ["AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]
AWS_SETTINGS = ["AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE"]
GOOGLE_TOKEN = "CLOUDSDK_AUTH_ACCESS_TOKEN"
GOOGLE_REGION = "CLOUD_ML_REGION"
GOOGLE_PROJECT = "ANTHROPIC_VERTEX_PROJECT_ID"


@dataclass(frozen=True)
class Access:
    """`Access` holds the variables that are set for one provider."""

    values: dict[str, str] = field(repr=False)
    base_url: str | None
    """Any login is taken out of the URL, since the SDKs log the URL of each request."""
    login: dict[str, str] = field(repr=False)
    """This header sends that login, if there is one."""


class Credentials:
    def __init__(self, root: Path) -> None:
        self._dotenv = root / ".env"

    def read(self, keys: Sequence[str], url: str, settings: Sequence[str] = ()) -> Access:
        """Read the named variables. The environment wins, and `.env` is read only if none of `keys` is set there."""
        names = [*keys, url, *settings]
        values = {name: value for name in names if (value := os.environ.get(name, "").strip())}
        if values.keys().isdisjoint(keys) and self._dotenv.is_file():
            values = self._read_dotenv(names) | values
        for name in values.keys() & {*keys, url}:
            protect(values[name])
        for name in keys:
            if name in values and not re.fullmatch("[!-~]+", values[name]):
                raise InputError(f"{name} holds a space or a character that no key has; copy it again")
        if url not in values:
            return Access(values, None, {})
        if not _is_web_address(values[url]):
            raise InputError(f"{url} is not a URL that starts with http:// or https:// and names a host")
        parts = urlsplit(values[url])
        login = base64.b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode(errors="replace"))
        base_url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        return Access(values, base_url, {"Authorization": f"Basic {login.decode()}"} if "@" in parts.netloc else {})

    def _read_dotenv(self, names: Sequence[str]) -> dict[str, str]:
        from dotenv import dotenv_values
        from dotenv.parser import parse_stream

        with open_text(self._dotenv, max_bytes=MEGABYTE) as file:
            for binding in parse_stream(file):
                text = binding.original.string
                if binding.error and (name := re.search("|".join(names), text)):
                    line = binding.original.line + text.count("\n", 0, name.start())
                    raise InputError(f"{self._dotenv}:{line}: cannot be read; write it as {name[0]}=VALUE")
            file.seek(0)
            values = dotenv_values(stream=file)
        return {name: value for name in names if (value := (values.get(name) or "").strip())}


def missing_setting(model: str, variable: str) -> InputError:
    return InputError(
        f"{model} needs {variable}, in the environment or in the rootdir's .env; "
        "with no key, use --model local or --dry"
    )


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False
