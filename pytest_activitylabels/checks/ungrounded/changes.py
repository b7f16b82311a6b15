"""A label may claim a change that no call could have made, as "Fixed the import" does over `cat`.

A call is taken to change something unless it is known to only read.
"""

import re

from ..scene import MORE_CALLS, Scene, ShownCall
from ..text import plain_words, unescaped, word_set

_MENDING = word_set("corrected fixed patched repaired")
# A script can do these things to its own data, without changing any file.
_WITHIN_A_SCRIPT = word_set("applied converted created marked ordered processed registered sent set wrapped wrote")
_WITHIN_A_SUM = word_set("added applied converted")
_LASTING = word_set("""
    added adjusted amended appended approved archived assigned booked bought bumped canceled cancelled changed charged
    committed credited deleted deployed disabled downgraded dropped edited emailed enabled exchanged extended granted
    guarded implemented increased initiated inserted installed introduced issued lowered merged migrated modified
    notified paid placed posted published purchased pushed rebooked redirected refactored refunded removed renamed
    reordered replaced rerouted rescheduled reserved reset restarted restored reverted revoked reworked rewrote rotated
    saved scheduled shipped simplified submitted swapped switched transferred uninstalled updated upgraded uploaded
    waived
""")
CHANGING = _MENDING | _WITHIN_A_SCRIPT | _LASTING

_READING_TOOL = word_set("""
    browse calculate cat check describe fetch find get glob goto grep inspect list lookup ls open read retrieve scroll
    search show think view
""")
_WRITING_TOOL = word_set("""
    add and apply book cancel create delete edit in insert issue or out pr remove replace request send set ticket update
    write
""")
_SHELL = word_set("bash cmd command exec sh shell terminal zsh")
_READING_COMMAND = re.compile(
    r"(?:ack|cat|cd|cut|df|diff|du|echo|egrep|env|export|file|grep|head|jq|less|ls|nl|printf|ps|pwd|rg|sort|stat|tail"
    r"|tr|tree|true|uniq|wc|which|awk|find|sed|git (?:blame|diff|grep|log|ls-files|show|status)|pip3? (?:list|show)"
    r"|(?:kubectl|docker) (?:describe|get|logs|ps)|(?:python3? -m )?(?:pytest|unittest|mypy)|(?:npm|go|cargo) test"
    r"|python3? (?:-c|-(?!\S)|<<|\S*(?:test|repro)\w*\.py))(?![\w-])"
)
_WRITING_OPTION = re.compile(r">|\bsed\b.* -[a-zA-Z]*i|--in-?place|-delete|-exec (?!grep|cat|ls|wc)|\$\(|`")
_WRITING_CODE = re.compile(
    r"write|['\"][wa]b?\+?['\"]|\b(?:os\.(?!path|environ)|shutil|subprocess|requests|httpx|smtplib|boto3)"
    r"|\.(?:save|commit|execute|delete|create|unlink|rename|dump|to_csv|drop|replace)\w*\("
)
_SCRIPT = re.compile(r"<<-? ?['\"]?(\w+)['\"]?(.*)(?s:.*?)(?:\n\1\b|\Z)")
_QUOTED = re.compile(r"""'[^']*(?:'|\Z)|"[^"]*(?:"|\Z)""")
_COMMAND_FIELD = re.compile(r'\{.*?"(?:command|cmd)": ?"((?:[^"\\]|\\.)*)', re.DOTALL)
_HARMLESS = re.compile(r"\d?>&\d|\d?> ?/dev/null|\b[A-Z_]+=\S*|\bxargs ")
_DIFF = re.compile(r"diff --git|@@ -\d")


def impossible_change(label: str, scene: Scene) -> str | None:
    """Return the verb by which the label claims a change, if every call only read."""
    opener, *rest = plain_words(label) or [""]
    # Other verbs after "and" may tell what was found, as in "Found it shipped and paid".
    verbs = [opener] if opener in CHANGING else [it for it in rest if it in _MENDING and f"and {it}" in label]
    if not verbs or not scene.calls or may_change_something(scene):
        return None
    made = " ".join(call.made for call in scene.calls)
    if ("python" in made and verbs[0] in _WITHIN_A_SCRIPT) or ("calculate" in made and verbs[0] in _WITHIN_A_SUM):
        return None
    # A label over a diff describes the change that the diff shows.
    return None if any(_DIFF.search(call.result) for call in scene.calls) else verbs[0]


def may_change_something(scene: Scene) -> bool:
    return MORE_CALLS.search(scene.prompt) is not None or not all(map(_only_reads, scene.calls))


def _only_reads(call: ShownCall) -> bool:
    name = set(plain_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", call.tool)))
    command = unescaped(field[1]) if (field := _COMMAND_FIELD.match(call.input)) else call.input
    if name & _SHELL:
        # The rest of a command that was clipped could do anything.
        return not call.input.endswith("…") and _command_only_reads(command)
    if "editor" in name:
        return command.partition(" ")[0] == "view"
    return bool(name & _READING_TOOL) and (not name & _WRITING_TOOL or call.tool.startswith(("get", "list", "search")))


def _command_only_reads(command: str) -> bool:
    if "python" in command and _WRITING_CODE.search(command):
        return False
    bare = _HARMLESS.sub("", _QUOTED.sub("''", _SCRIPT.sub(r"<< \2", command)))
    parts = [part.strip() for part in re.split(r"[|;&\n]+", bare) if part.strip()]
    return bool(parts) and not _WRITING_OPTION.search(bare) and all(map(_READING_COMMAND.match, parts))
