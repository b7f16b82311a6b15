"""The `leak` flag: a label holds a secret or an e-mail address. Its reason never repeats the value."""

import re

import re
import regex
from ..support.secrets import secrets_in
from .check import Check, Finding, Outcome
from .context import LabelContext
from .scene import scene_of

# Neither git@host:path nor logo@2x.png is an address.
_ADDRESS = re.compile(r"(?<=[\w+-])(?<!\bgit)@(?!\dx\.)(?:[\w-]+\.)+[^\W\d_]{2,}\b")


class Leak(Check):
    name, rule, aspect = "leak", "holds a secret or an e-mail address", "meaning"

    def __call__(self, context: LabelContext) -> Outcome:
        label = context.label
        if found := secrets_in(label):
            return Finding(f"holds a secret ({found[0].kind})")
        if "@" in label and _ADDRESS.search(label):
            return Finding("holds an e-mail address")
        if "[redacted]" in label or "[masked]" in label:
            return Finding("holds a secret that was masked")
        scene = scene_of(context)
        for secret in scene.secrets if scene else ():
            if secret.value in label and re.search(rf"(?<![^\W_]){re.escape(secret.value)}(?![^\W_])", label):
                return Finding(f"repeats a secret from its prompt ({secret.kind})")
        return None
