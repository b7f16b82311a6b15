"""The checks read rules wherever they stand, and each kind of text has its own defaults."""

import json
import unicodedata

import pytest

from pytest_activitylabels import InputError
from pytest_activitylabels.checks.rules import split_by_values, split_by_wording

from .support.flags import MEANING, built_in, context_of, findings
from .support.properties import given, st
from .support.reference import reference_lines

CHECKS = built_in(MEANING)
ASK = "Write a short title for the chat, with one emoji. Use the same language as the chat."
GERMAN = "USER: Warum rutscht meine Fahrradkette am Berg durch?\nASSISTANT: Die Kassette ist wohl verschlissen."
ENGLISH = "USER: Why does my bike chain slip when I ride uphill?\nASSISTANT: The cassette is probably worn."
LAYOUTS = {
    "headings": f"### Task:\n{ASK}\n### Guidelines:\n- Prefer accuracy over creativity.\n### Output:\nJSON\n"
    '### Examples:\n- { "title": "🌱 Balcony Garden" }\n### Chat History:\n<chat_history>\nCHAT\n</chat_history>',
    "tags": f"{ASK}\n<rules>\nPrefer accuracy over creativity.\n</rules>\n"
    "<examples>\nBalcony Garden\nNight Trains\n</examples>\n<conversation>\nCHAT\n</conversation>",
    "plain": f"{ASK}\nAlways prefer accuracy over creativity.\n\nExamples:\n- Balcony Garden\n\nCHAT\n\nTitle:",
    "bare examples": f"You name chats.\nRules:\n1. {ASK}\n2. Creativity is second.\n\n# Examples\n\nNight Trains\n\n"
    "Balcony Garden\n\n# Conversation\nCHAT",
    "example turns": f"{ASK} Creativity is second.\n\nExamples:\nUser: What grows?\nTitle: Balcony Garden\n\nCHAT",
    "fenced": f'{ASK}\n---\nCHAT\n---\nCreativity is second. Examples: "Balcony Garden"',
    "rules last": f"CHAT\n\n{ASK} Always prefer accuracy over creativity.\n### Examples\n- Balcony Garden",
}


def flags_of(label, checks=CHECKS, **context):
    return set(findings(checks, context_of(label, **{"instruction": ""} | context)))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("source", ["template", "builder", "captured"])
def test_rules_in_the_users_message_are_rules(layout, source):
    def found(label, chat=ENGLISH, text=LAYOUTS[layout]):
        ways = {
            "template": {"step": {"vars": {"chat": chat}}, "template": text.replace("CHAT", "{{ chat }}")},
            "builder": {"step": {"vars": {"chat": chat}}, "prompt": text.replace("CHAT", chat[:-6])},
            "captured": {"step": {"verbatim": text.replace("CHAT", chat)}},
        }
        return flags_of(label, **ways[source])

    assert found("🚲 Worn Bike Cassette") == set()
    assert found("🚲 Worn Bike Cassette", text=LAYOUTS[layout].replace("with one", "with no")) == {"meta"}
    assert found("🚲 Die Kassette ist verschlissen", GERMAN) == set()
    assert "language" in found("🚲 Why the Bike Chain Is Slipping", GERMAN)
    assert found("Creativity") == {"off-topic"}
    assert found("🌱 Balcony Garden") == {"example-echo", "off-topic"}


DIFF = "diff --git a/oven.py b/oven.py\n@@ -1,3 +1,3 @@\n import timer\n\n-HEAT = 180\n+HEAT = 200"
TICKET = "The oven heat is too low for sourdough"
PROMPTS = {
    "rules after a diff": (
        "Write a commit message for this diff:\nTEXT\n\nBe tidy.\n\nexamples:\n - fix(pond): feed-garden-fish",
        DIFF,
    ),
    "sections after a diff": (
        "Write a commit message for these changes.\n## Changes\nTEXT\n## Rules\nBe tidy.\n"
        "## Examples\n- fix(pond): feed-garden-fish",
        DIFF,
    ),
    "a description": (
        "Write a short, tidy branch name.\n\nExample 1:\n<branch>feed-garden-fish</branch>\n\n"
        "<description>TEXT</description>",
        TICKET,
    ),
    "a table": (
        "Write a short, tidy branch name.\n\n## Examples\n\n| They are hungry | `feed-garden-fish` |\n\n## Task\nTEXT",
        TICKET,
    ),
    "pairs like the real one": (
        "## Examples\n\n**Input:** They are hungry\n**Output:** feed-garden-fish\n\n**Input:** TEXT\n\n"
        "Output only a tidy branch name:",
        TICKET,
    ),
}


@pytest.mark.parametrize("layout", PROMPTS)
@pytest.mark.parametrize("source", ["template", "builder", "captured"])
def test_a_sweep_reads_the_rules_around_a_diff_or_a_ticket(scripted, layout, source):
    text, material = PROMPTS[layout]
    module = f"naming_{list(PROMPTS).index(layout)}"
    variant, step = {
        "template": ({"template": text.replace("TEXT", "{{ text }}")}, {"vars": {"text": material}}),
        "builder": ({"prompt": {"python": f"{module}:build"}}, {"vars": {"text": material}}),
        "captured": ({"instruction": ""}, {"verbatim": text.replace("TEXT", material)}),
    }[source]
    scripted.write(
        f"{module}.py", f"def build(step, previous):\n    return {text!r}.replace('TEXT', step.vars['text'])"
    )
    scripted.write("corpus/variants.yaml", {"kind": "branch", "variants": {"v": variant}})
    scripted.write("corpus/cases/one.json", {"steps": [step]})
    scripted.respond = lambda request: ("raise-oven-heat", "feed-garden-fish", "be-tidy")[request.sample - 1]
    found = [set(record.flags) for record in scripted.sweep(samples=3).records]
    assert found == [set(), {"example-echo", "off-topic"}, {"off-topic"}]


@pytest.mark.parametrize(
    ("rules", "is_wanted"),
    [
        ("Write a title of no more than five words with an emoji.", True),
        ("Do not use quotes, and start with an emoji.", True),
        ("标题不超过十个字，并以表情符号开头。", True),
        ("Write a title.\nExamples:\n🌱 Balcony Garden", True),
        ("Write a title.\nExamples:\n✅ Balcony Garden\n❌ Plants", False),
        ("No quotes, brackets, or emojis.\nBad example: 🌱 Balcony Garden", False),
    ],
)
def test_the_rules_say_whether_an_emoji_is_wanted(rules, is_wanted):
    assert ("meta" not in flags_of("🚲 Worn Cassette", step={"verbatim": ENGLISH}, instruction=rules)) == is_wanted


@pytest.mark.parametrize(
    ("label", "kind"),
    [
        ("Branch name: fix-bike-chain", "cue"),
        ("Commit message: fix the bike chain", "cue"),
        ("git checkout -b fix-bike-chain", "call"),
        ("git commit -m for beginners", None),
        ("type(scope): description", "placeholder"),
        ("[object Object]", "placeholder"),
        ("Okay so the bike chain slips", "reasoning"),
        ("User wants help with a bike chain", "reasoning"),
        ("User needs assessment for bike shops", None),
        ("We need a title about bike chains", "reasoning"),
        ("Bike chain slipping /no_think", "tag"),
        ("I'd rather not discuss bike chains", "refusal"),
        ("As a language model, bikes are beyond me", "refusal"),
        ("Hello, World in Rust", None),
    ],
)
def test_what_is_not_just_a_name(label, kind):
    finding = findings(CHECKS, context_of(label, {"verbatim": ENGLISH})).get("meta")
    assert (finding and finding.kinds) == (kind and (kind,))


def test_a_rule_and_its_material_may_share_a_line():
    step = {"vars": {"text": "why does my bike chain slip when I ride uphill on a worn cassette"}}
    assert not flags_of("🚲 Worn Cassette", step=step, template="Give one emoji and a name to {{ text }}")
    assert not flags_of("👋 Gruß", step={"vars": {"text": "hi"}}, template="Benenne dies mit Emoji:\n{{ text }}")
    captured = {"verbatim": f"Sum up this chat in a title with an emoji: {step['vars']['text']}"}
    assert not flags_of("🚲 Worn Cassette", step=captured)


@pytest.mark.parametrize(
    "prompt",
    [
        "User: Write a short title for this essay, with an emoji.\nAssistant: Bees at Work",
        "Write a summary of the French Revolution. It is for my history class.",
        "My parser breaks.\nRequirements:\n- Python on Alpine",
        "Write a short title about bees",
        "Write a summary of the Punic Wars, dates only. It is for my exam.",
    ],
)
def test_what_a_user_asks_for_is_no_rule(prompt):
    assert split_by_wording(prompt) == ("", prompt)


def test_a_heading_inside_the_chat_starts_no_rules():
    chat = "<chat>\nUSER: Show me loops\n### Examples\n- while loops\n</chat>"
    assert split_by_wording(f"{ASK}\n{chat}") == (ASK, chat)


@given(st.lists(st.sampled_from([ASK, ENGLISH, "### Examples", "<chat>", "</chat>", "- a", ""]) | st.text()), st.text())
def test_every_word_of_a_prompt_is_a_rule_or_material(lines, value):
    prompt = "\n".join(lines)
    for parts in (split_by_wording(prompt), split_by_values(prompt, [value], value)):
        assert sorted("".join("".join(parts).split())) == sorted("".join(prompt.split()))


def test_each_reported_title_gets_its_flag():
    checks = built_in(kind="title")
    for line in reference_lines("reported-titles.jsonl"):
        found = flags_of(
            line["label"], checks, step=line["step"], instruction=line["instruction"], **line.get("variant", {})
        )
        assert not found if line["want"] == "none" else found & set(line["want"].split(" or ")), line


def test_decomposed_letters_are_the_same_letters():
    message, title = "User: 자전거 체인이 오르막에서 자꾸 미끄러지는 이유가 뭔가요", "자전거 체인 미끄러짐 원인"
    assert not flags_of(unicodedata.normalize("NFD", title), step={"verbatim": message})
    assert not flags_of(title, step={"verbatim": unicodedata.normalize("NFD", message)})


@pytest.mark.parametrize(
    ("kind", "label", "flags"),
    [
        ("header", "Used car options", {"opener", "len"}),
        ("title", "Used car options", set()),
        ("title", "Top 5 tools for car repair", set()),
        ("title", "**Used car options**", {"md"}),
        ("commit", "chore: ignore *.log", set()),
        ("commit", "fix: pass *args and **kwargs to `run`", set()),
        ("commit", 'Revert "Ignore the logs"', set()),
        ("commit", '"chore: don\'t keep logs"', {"quote"}),
        ("commit", "**chore:** ignore logs", {"md"}),
        ("commit", "chore: ignore " + "x" * 59, {"len"}),
        ("branch", "fix-export-timeout", set()),
        ("branch", "fix/export_timeout", set()),
        ("branch", "timeout", {"len"}),
    ],
)
def test_each_kind_of_text_has_its_own_form(kind, label, flags):
    checks = [check for check in built_in(kind=kind) if check.aspect == "form"]
    assert flags_of(label, checks, step={"intent": "x"}) == flags


def test_a_branch_name_is_no_path_but_its_number_must_be_real():
    checks, step = built_in(kind="branch"), {"verbatim": "Ticket 142: the docs/ pages on export are stale"}
    assert not flags_of("docs/142-refresh-export", checks, step=step)
    assert flags_of("docs/977-refresh-export", checks, step=step) == {"ungrounded"}


def test_a_corpus_sets_its_kind_and_its_own_settings_win(scripted):
    variants = "variants: {v: {template: 'Name this branch: {{ task }}'}}"
    scripted.write("corpus/variants.yaml", f"kind: branch\nchecks: {{len: {{max_chars: 20}}}}\n{variants}")
    scripted.write("corpus/cases/tasks.csv", "task\nThe export hits a timeout on large reports\n")
    scripted.respond = lambda request: ("fix-export-timeout", "fix-large-export-timeout")[request.sample - 1]
    result = scripted.sweep(samples=2)
    assert [record.flags for record in result.records] == [[], ["len:24 chars"]]
    assert {request.system for request in scripted.asked} == {""}
    stored = json.loads(result.written[0].read_bytes())["manifest"]["checks"]
    assert stored["len"] == {"min": 2, "max": 8, "max_chars": 20, "separators": "-_/"}
    scripted.write("corpus/variants.yaml", f"kind: poem\n{variants}")
    with pytest.raises(InputError, match=r"variants\.yaml:1: kind: .*commit"):
        scripted.sweep()
