"""A judge is declared under `judges:` in variants.yaml."""

from pydantic import Field

from .fields import FilledText, Strict


class Judge(Strict):
    question: FilledText = Field(description="A question to which yes is the good answer.")
    model: FilledText = Field(description="The model that answers it, whichever model is being measured.")
    max_tokens: int = Field(512, ge=1, description="Room for the reason and the verdict, and for any thinking.")
    temperature: float | None = Field(None, ge=0, description="Default: the model's own.")
