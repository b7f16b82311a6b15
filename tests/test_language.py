"""`language` follows the rules of a call, wherever they stand."""

import pytest

from .support.flags import built_in, context_of, findings

CHAT = "USER: Warum geht mein Teig über Nacht nicht auf?\nASSISTANT: Die Hefe ist wohl zu alt."
GERMAN, ENGLISH = "Warum der Teig nicht aufgeht", "Why the dough is not rising"


def passing(rule, place, chat=CHAT):
    rules = f"Write a short title for this chat. {rule}"
    message, step = f"{rules}\n### Chat:\n{chat}", {"vars": {"chat": chat}}
    call = {
        "system prompt": {"step": step, "instruction": rules, "template": "{{ chat }}"},
        "template": {"step": step, "template": f"{rules}\n### Chat:\n{{{{ chat }}}}"},
        "builder": {"step": step, "prompt": message},
        "captured": {"step": {"verbatim": message}},
    }[place]
    return [it for it in (GERMAN, ENGLISH) if not findings(built_in(["language"]), context_of(it, **call))]


@pytest.mark.parametrize("place", ["system prompt", "template", "builder", "captured"])
@pytest.mark.parametrize(
    "rule",
    [
        "Write it in the same language as the chat.",
        "Use the chat's primary language; default to English if multilingual.",
        "Match the language of the messages. If that is unclear, use English.",
        "Use the user's language, not English.",
        "Don't use quotes, and keep to the user's language (e.g. English for English).",
        "If possible, answer in the language that the user writes in.",
    ],
)
def test_rules_that_ask_for_the_chats_language(rule, place):
    assert passing(rule, place) == [GERMAN]


@pytest.mark.parametrize("place", ["system prompt", "template", "captured"])
@pytest.mark.parametrize(
    "rule",
    [
        "Use no quotes.",
        "Write in the user's language or in English.",
        "Always write in English, regardless of the user's language.",
        "Write in English even if the chat's language is another.",
        "If the user's language is German, write in English.",
        "Never use the same language as the chat.",
    ],
)
def test_rules_that_allow_english(rule, place):
    assert ENGLISH in passing(rule, place)


def test_a_fallback_is_allowed_when_the_chat_mixes_languages():
    mixed = f"{CHAT}\nUSER: Pourquoi la pâte ne lève pas dans le four?"
    assert passing("Use the chat's language, or English if it has several.", "template", mixed) == [GERMAN, ENGLISH]
