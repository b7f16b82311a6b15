"""The `ungrounded` flag: a number, version, path or identifier that the model was never shown."""

from ..base import Check, Finding, LabelContext


class Ungrounded(Check):
    name, rule = "ungrounded", "holds a number, version, path or identifier that the model was not shown"
    aspect, needs, version = "meaning", ("step",), 2

    def __call__(self, context: LabelContext) -> Finding | None:
        # A run that grades nothing is spared the import.
        from .grounding import first_ungrounded

        return None if context.prompt is None else first_ungrounded(context.label, context.prompt)
