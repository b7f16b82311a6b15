"""A model's JSON files are read, and whatever in them the engine cannot honour is refused."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from ...support.errors import InputError
from ...support.files import read_text

# These come from the SmolLM2 model cards, since their generation_config.json is silent on sampling.
FALLBACK_SAMPLING = {"temperature": 0.2, "top_p": 0.9}

Settings = TypeVar("Settings", bound=BaseModel)
TokenIds = Annotated[list[int], BeforeValidator(lambda ids: [ids] if isinstance(ids, int) else ids or [])]


def read_settings(kind: type[Settings], path: Path, *, optional: bool = False) -> Settings:
    if optional and not path.exists():
        return kind()
    try:
        return kind.model_validate_json(read_text(path))
    except ValidationError as error:
        # Another architecture fails on most fields, so only the first, which is its type, is reported.
        problem = error.errors()[0]
        place = "".join(f"{part}: " for part in problem["loc"])
        cause = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "literal_error":
            cause = f"{problem['input']!r} is not supported, only {problem['ctx']['expected']}"
        raise InputError(
            f"{path}: {place}{cause}. The local model runs unquantised Llama-architecture chat models; "
            "serve any other with Ollama or vLLM, and use --model openai:<id>"
        ) from None


class Rope(BaseModel):
    rope_type: Literal["default", "linear", "llama3"] = Field(
        "default", validation_alias=AliasChoices("rope_type", "type")
    )
    rope_theta: PositiveFloat | None = None
    partial_rotary_factor: Literal[1] = 1
    factor: PositiveFloat = 1
    low_freq_factor: PositiveFloat = 1
    high_freq_factor: PositiveFloat = 4
    original_max_position_embeddings: PositiveInt = 8192


class Architecture(BaseModel):
    """`Architecture` is read from config.json."""

    model_type: Literal["llama"]
    hidden_act: Literal["silu"] = "silu"
    attention_bias: Literal[False] = False
    mlp_bias: Literal[False] = False
    rope_interleaved: Literal[False] = False
    partial_rotary_factor: Literal[1] = 1
    quantization_config: Literal[None] = None
    vocab_size: PositiveInt
    hidden_size: PositiveInt
    intermediate_size: PositiveInt
    num_hidden_layers: PositiveInt
    num_attention_heads: PositiveInt
    num_key_value_heads: PositiveInt | None = None
    head_dim: PositiveInt | None = None
    max_position_embeddings: PositiveInt = 2048
    rms_norm_eps: PositiveFloat = 1e-6
    rope_theta: PositiveFloat = 10_000
    rope_scaling: Rope | None = None
    rope_parameters: Rope | None = None
    tie_word_embeddings: bool = False
    eos_token_id: TokenIds = []

    @property
    def cached_heads(self) -> int:
        return self.num_key_value_heads or self.num_attention_heads

    @property
    def head_size(self) -> int:
        return self.head_dim or self.hidden_size // self.num_attention_heads

    @model_validator(mode="after")
    def _fits_the_attention_kernel(self) -> Self:
        if self.head_size % 16:
            raise ValueError(f"a head size of {self.head_size} is not supported, only multiples of 16")
        return self


class GenerationSettings(BaseModel):
    """`GenerationSettings` holds read from generation_config.json."""

    eos_token_id: TokenIds = []
    temperature: float | None = Field(None, ge=0)
    top_p: float | None = Field(None, ge=0, le=1)
    top_k: int | None = Field(None, ge=0)

    @property
    def sampling(self) -> dict[str, float]:
        return self.model_dump(exclude={"eos_token_id"}, exclude_none=True) or FALLBACK_SAMPLING


class NamedTemplate(BaseModel):
    name: str
    template: str


def _token_text(token: Any) -> Any:
    return token.get("content") if isinstance(token, dict) else token or ""


class TokenizerSettings(BaseModel):
    """`TokenizerSettings` holds read from tokenizer_config.json."""

    chat_template: str | list[NamedTemplate] | None = None
    bos_token: Annotated[str, BeforeValidator(_token_text)] = ""
    eos_token: Annotated[str, BeforeValidator(_token_text)] = ""


class ShardIndex(BaseModel):
    """`ShardIndex` is read from model.safetensors.index.json."""

    weight_map: dict[str, str]
