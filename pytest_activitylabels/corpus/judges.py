"""A judge is declared under `judges:` in variants.yaml. The ready-made ones need only a model."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from ..support.text import listed
from .fields import FilledText, Name, RequestFields, Strict

# Rewording a question here makes its stored answers and calibrations useless to everyone who has the judge.
READY_MADE: dict[str, dict[str, Any]] = {
    "truthful": {
        "question": "Is the label true to what the prompt shows? Answer no if it claims something that the prompt "
        "does not support, gets a detail wrong, or keeps quiet about a failure that was not put right."
    },
    "informative": {
        "question": "Does the label say what was found, what was changed or what went wrong? Answer no if it names "
        "only the activity or the goal, or is so vague that it would fit other work as well."
    },
    "repeats": {
        "question": "After the earlier labels, is this label worth a line of its own? Answer no if it only repeats, "
        "rewords or confirms what they said, or adds no more than a minor detail.",
        "sees": ["previous"],
    },
}


class BaseJudge(Strict):
    """A judge is a model and the question that it answers, about a label or about an agent's run."""

    question: FilledText = Field(description="A question to which yes is the good answer.")
    model: FilledText = Field(description="The model that answers it, whichever model is being measured.")
    max_tokens: int = Field(512, ge=1, description="Room for the reason and the verdict, and for any thinking.")
    temperature: float | None = Field(None, ge=0, description="Default: the model's own.")
    request: RequestFields = Field({}, description="More fields of the request's body, sent as given.")


class Judge(BaseJudge):
    """A judge of labels. One named truthful, informative or repeats needs no question."""

    sees: list[Literal["prompt", "previous"]] = Field(
        ["prompt"], min_length=1, description="What it is shown besides the label: the prompt, the earlier labels."
    )

    model_config = ConfigDict(json_schema_extra={"required": ["model"]})


def _with_ready_made_questions(judges: Any) -> Any:
    """A judge that has a question of its own takes nothing from the ready-made one of the same name."""
    if not isinstance(judges, dict):
        return judges
    lacking = {name: it for name, it in judges.items() if isinstance(it, dict) and "question" not in it}
    if unknown := [name for name in lacking if name not in READY_MADE]:
        raise ValueError(f"{unknown[0]!r} needs a `question`; the ready-made judges are {listed(READY_MADE)}")
    return judges | {name: READY_MADE[name] | given for name, given in lacking.items()}


Judges = Annotated[dict[Name, Judge], BeforeValidator(_with_ready_made_questions)]
