"""Records as checks see them: each label with its context."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..corpus.cases import Case, Step
from ..corpus.prompt import example_turns_in, prompt_text
from ..corpus.variants import Variant
from ..records.record import Record
from .check import flag_name
from .context import Ask, LabelContext

if TYPE_CHECKING:
    from ..records.run import Run

Label = tuple[Record, LabelContext]


def labels_of(chain: Sequence[Record], variant: Variant | None, case: Case | None, ask: Ask) -> Iterator[Label]:
    """`variant` and `case` are None for results stored without a manifest."""
    previous: tuple[str, ...] = ()
    instruction, declared = (variant.instruction, variant.example_turns) if variant else (None, ())
    for record in chain:
        if (label := record.label) is not None:
            step = case.steps_by_id.get(record.step_id) if case else None
            prompt = None if record.prompt is None else prompt_text(record.prompt)
            examples = declared + example_turns_in(record.prompt, step, previous)
            reply = record.stop_reason, record.parse_error
            yield (
                record,
                LabelContext(label, previous, _tools(record, step), prompt, step, instruction, examples, *reply, ask),
            )
            if record.enters_history:
                previous += (label,)


def labels_in(run: "Run", ask: Ask) -> Iterator[Label]:
    """Each with the prompt that was sent. The gate's draws are among them, each with its own variant."""
    for chain, variant in run.gradable_chains():
        yield from labels_of(chain, variant, run.cases.get(chain[0].case_id), ask)


def _tools(record: Record, step: Step | None) -> tuple[str, ...]:
    """Without its step, all that is known of a label's tools is the one that it was found to echo."""
    if step:
        return step.tools
    return tuple(flag.partition(":")[2] for flag in record.flags or () if flag_name(flag) == "tool-echo")
