"""A request becomes tokens through the model's own chat template, and the reply's tokens become text."""

import json
import re
import secrets
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from ...support.errors import InputError
from ...support.files import read_text
from ...support.json_files import read_json
from ..protocol import Request, RequestFailed
from .settings import TokenizerSettings, read_settings


class Chat:
    """Only the template may write special tokens: the same characters in a message are plain text.

    So prompts are read by a copy of the tokenizer that knows each special token by an unguessable alias. The alias is
    put in wherever the template, and not a message, wrote the token.
    """

    def __init__(self, folder: Path) -> None:
        settings = read_settings(TokenizerSettings, folder / "tokenizer_config.json", optional=True)
        template = _template_text(folder, settings)
        self._mark = secrets.token_hex(12)
        self._load_tokenizer(folder / "tokenizer.json")
        end = self._tokenizer.token_to_id(settings.eos_token)
        self.end_tokens = [] if end is None else [end]

        # Templates are written for these settings. They get no clock, or labels would change by the day.
        sandbox = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        names = {"bos_token": settings.bos_token, "eos_token": settings.eos_token, "raise_exception": _refuse}
        parts = [f"{self._mark}-{number}" for number in range(4)]
        try:
            self._template = sandbox.from_string(template, names)
            trial = self._render(Request(parts[0], parts[1], examples=((parts[2], parts[3]),)))
            if not all(part in trial for part in parts):
                _refuse("it leaves some of them out")
        except Exception as error:  # A template is a program, and may raise anything.
            raise InputError(
                f"{folder}: the chat template cannot render an instruction, examples and a prompt: {error}; "
                "choose another model"
            ) from None

    def encode(self, request: Request) -> tuple[list[int], int]:
        """Return the tokens, and how many of them come before the request's own prompt."""
        try:
            tokens, without_prompt = self._tokens(request), self._tokens(replace(request, prompt="", conversation=()))
        except (TemplateError, UnicodeError) as error:
            raise RequestFailed(f"the local model cannot read this prompt: {error}") from None
        differences = (at for at, pair in enumerate(zip(tokens, without_prompt, strict=False)) if pair[0] != pair[1])
        return tokens, next(differences, 0)

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=False))

    def _load_tokenizer(self, path: Path) -> None:
        definition = read_json(path).data
        self._tokenizer = _tokenizer_of(definition, path)
        special = [token for token in definition.get("added_tokens", []) if token["special"]]
        self._aliases = {token["content"]: f"<{self._mark}:{number}>" for number, token in enumerate(special)}
        for token in special:
            token["content"] = self._aliases[token["content"]]
        self._aliased = _tokenizer_of(definition | {"padding": None, "truncation": None}, path)
        self._real_ids = {
            self._aliased.token_to_id(alias): self._tokenizer.token_to_id(content)
            for content, alias in self._aliases.items()
        }
        longest_first = sorted(self._aliases, key=len, reverse=True)
        self._special = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    def _render(self, request: Request) -> str:
        def hide(text: str) -> str:
            return self._special.sub(lambda found: f"{self._mark}({found[0].encode().hex()})", text)

        messages = [{"role": "system", "content": request.system}] * bool(request.system) + request.messages
        text = self._template.render(
            messages=[message | {"content": hide(_text_of(message))} for message in messages],
            add_generation_prompt=True,
        )
        text = self._special.sub(lambda found: self._aliases[found[0]], text)
        return re.sub(rf"{self._mark}\(([0-9a-f]*)\)", lambda found: bytes.fromhex(found[1]).decode(), text)

    def _tokens(self, request: Request) -> list[int]:
        encoding = self._aliased.encode(self._render(request), add_special_tokens=False)
        return [self._real_ids.get(token, token) for token in encoding.ids]


def _tokenizer_of(definition: Any, path: Path) -> Any:
    try:
        tokenizer = Tokenizer.from_str(json.dumps(definition))
        # tokenizers 1.0 needs this step. 0.23, which transformers requires, does not have it.
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    except Exception as error:  # The library raises no narrower kind.
        raise InputError(f"{path}: not a tokenizer: {error}") from None


def _text_of(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    kinds = [block.get("type") for block in blocks] + ["tool_calls"] * bool(message.get("tool_calls"))
    if other := [kind for kind in kinds if kind != "text"]:
        raise RequestFailed(f"the local model reads only text, and a message holds `{other[0]}`")
    return "\n".join(block["text"] for block in blocks)


def _template_text(folder: Path, settings: TokenizerSettings) -> str:
    if (path := folder / "chat_template.jinja").exists():
        return read_text(path)
    template = settings.chat_template
    if isinstance(template, list):
        template = next((named.template for named in template if named.name == "default"), None)
    if not template:
        raise InputError(
            f"{folder}: no chat template in tokenizer_config.json or chat_template.jinja; "
            "choose the model's Instruct or Chat version"
        )
    return template


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)
