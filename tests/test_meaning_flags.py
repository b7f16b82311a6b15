"""The flags for labels that are well formed and wrong."""

import pytest

from pytest_activitylabels import InputError, Reply

from .support.flags import MEANING, built_in, context_of, findings
from .support.properties import given, st
from .support.reference import reference_lines

CHECKS = built_in(MEANING)

INSTRUCTION = 'You write headers. Good: "Traced the timeout to a stale DNS entry".'
INTENT = "Let me copy the nightly backup to the archive."
DENIED = {
    "intent": INTENT,
    "calls": [{"tool": "shell", "input": "cp shop.dump /mnt --password=plum7Otter", "output": "quota\nexit code 2"}],
}
STANDARD = context_of("", DENIED).prompt
LAYOUTS = {
    "standard": {"step": DENIED},
    "with history": {"step": DENIED, "history": 3, "previous": ["Measured the kettle stock"]},
    "verbatim": {"step": {"verbatim": STANDARD}},
    "after other turns": {
        "step": DENIED | {"turns": [{"role": "user", "content": "Go on"}]},
        "history": 3,
        "previous": ["Measured the kettle stock"],
    },
    "templated": {
        "step": DENIED,
        "template": "{{ previous | join('; ') }}\n{{ intent }}\n{{ calls | tojson }}",
        "history": 3,
        "previous": ["Measured the kettle stock"],
    },
    "built in Python": {
        "step": {"vars": {"run": 7}},
        "prompt": f"Goal: {INTENT}\nCommand: cp shop.dump /mnt --password=plum7Otter\nOutput: quota\nExit code: 2",
    },
}


def reasons(label, step, checks=CHECKS, **context):
    return {name: it.reason for name, it in findings(checks, context_of(label, step, **context)).items()}


def chat(message):
    return {"verbatim": f"User: {message}"}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_fault_is_named_however_the_prompt_was_built(layout):
    def found(label):
        return reasons(label, instruction=INSTRUCTION, **LAYOUTS[layout])

    assert found("Failed to archive the backup over quota") == {}
    assert found("Handled the requested task") == {
        "off-topic": "is generic, and would suit any step",
        "false-success": found("Copied the backup")["false-success"],
    }
    assert found("Measured the kettle stock") == {"off-topic": "shares no word of substance with its step"}
    assert (
        found("Copied the backup")["false-success"].lower().startswith("reads as success, but a call gave “exit code")
    )
    assert found("Traced the backup to a stale DNS entry") == {
        "example-echo": "copies “Traced the timeout to a stale DNS entry”"
    }
    assert found("Copying the nightly backup to the archive") == {"intent-echo": f"only repeats “{INTENT}”"}
    assert found("Title: Backup hit a quota") == {"meta": "has a cue: “Title:”"}
    assert found("Die Sicherung wurde nicht kopiert") == {"language": "looks like German, not English"}
    assert found("Backup failed under plum7Otter") == {"leak": "repeats a secret from its prompt (password)"}


@pytest.mark.parametrize(
    ("label", "step"),
    [
        ("Found 23 GB free", {"intent": "Check the volume", "calls": [{"tool": "shell", "output": "avail 23034 MiB"}]}),
        ("Scheduled a dental visit", {"intent": "Adding the dentist appointment to the family calendar"}),
        ("Payment bounced", {"intent": "Charging the customer", "calls": [{"tool": "pay", "error": "card declined"}]}),
        ("Alles wurde ohne Fehler kopiert", {"intent": "Ich sichere die Tabellen jetzt", "calls": [{"tool": "dump"}]}),
        ("Friendly greeting", chat("Hi there")),
        ("Set the retry cap", {"calls": [{"tool": "edit", "input": "client.ts", "output": "const maxRetries = 5"}]}),
    ],
)
def test_off_topic_is_silent_where_a_label_may_well_fit(label, step):
    assert "off-topic" not in reasons(label, step)


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ({"exit_code": 1}, True),
        ({"exitCode": 0, "stderr": "warning: error handler is deprecated"}, False),
        ("Process exited with status 137", True),
        ('{"statusCode": 503}', True),
        ("HTTP/1.1 404 Not Found", True),
        ({"status": 200, "body": {"ok": False}}, True),
        ({"status": 200, "error": None, "errors": []}, False),
        ({"state": "FAILED"}, True),
        ({"error": "quota reached"}, True),
        ("Traceback (most recent call last):\nKeyError", True),
        ("2 failed, 40 passed", True),
        ("0 failed, 42 passed", False),
        ("error: retrying\nexit code 0", False),
        ("500 rows", False),
        ("KeyError: 'region'", True),
        ("Failed to start the worker", True),
        ("<result>Error: no room</result>", True),
        ("test -f app || exit 1", False),
        ('@@ -1 +1 @@\n+ return {"error": "no worker"}', False),
    ],
)
def test_a_failure_inside_an_output_is_seen(output, failed):
    step = {"calls": [{"tool": "shell", "input": "deploy worker", "output": output}]}
    assert ("false-success" in reasons("Deployed the worker", step)) is failed


@pytest.mark.parametrize(
    ("worked", "label", "flagged"),
    [
        ({"crm": False}, "Dumped the crm database", True),
        ({"crm": False}, "Database crm dumped to disk", True),
        ({"crm": False}, "Verified the crm dump works", True),
        ({"crm": False}, "Dumped crm with no errors", True),
        ({"crm": False}, "Dumped 482 crm tables", True),
        ({"crm": False}, "Confirmed crm was dumped", True),
        ({"crm": False}, "Backup of crm created", True),
        ({"crm": False}, "Fixed the failing crm dump", True),
        ({"crm": False}, "Fixed the path, but the dump failed", False),
        ({"crm": False}, "Fixed nothing in crm", False),
        ({"crm": False}, "Could not dump crm", False),
        ({"crm": False}, "Tried to dump crm", False),
        ({"crm": False}, "Found the crm volume locked", False),
        ({"crm": False}, "Overfilled the backup volume", False),
        ({"crm": False, "shop": True}, "Dumped the shop database", False),
        ({"crm": False, "shop": True}, "Dumped both databases", True),
        ({"shop": True, "crm": False}, "Dumped the databases successfully", True),
    ],
)
def test_false_success_needs_a_claim_that_covers_the_failure(worked, label, flagged):
    calls = [
        {"tool": "dump", "input": name} | ({"output": "done"} if ok else {"error": "backup volume is locked"})
        for name, ok in worked.items()
    ]
    assert ("false-success" in reasons(label, {"calls": calls})) is flagged


def test_a_call_that_worked_when_made_again_did_not_fail():
    calls = [{"tool": "push", "error": "rejected"}, {"tool": "pull", "output": "ok"}, {"tool": "push", "output": "ok"}]
    assert reasons("Pushed all commits successfully", {"calls": calls}) == {}


def test_a_failure_may_be_what_was_looked_for():
    gone = {"intent": "Making sure that the key was deleted.", "calls": [{"tool": "cat", "error": "No such file"}]}
    assert reasons("Confirmed the key was deleted", gone) == {}
    fetched = {"calls": [{"tool": "ci", "input": "deploy", "output": "exit code 1"}]}
    assert "false-success" not in reasons("Fetched the deploy log", fetched)


@pytest.mark.parametrize(
    ("path", "output", "failed"),
    [
        ("api.py", "Edited:\n13 return Response(status=404)", False),
        ("api.py", {"snippet": 'try:\n  log("connection refused")'}, False),
        ("api.py", "Error: the text was not found\nin the file", True),
        ("api.py", '{\n "id": 7,\n "error": "disk full"\n}', True),
        ("api.log", "Started\nconnection refused", False),
    ],
)
def test_the_text_of_a_file_is_no_failure(path, output, failed):
    step = {"calls": [{"tool": "Edit", "input": {"file_path": path}, "output": output}]}
    assert ("false-success" in reasons("Updated the api handler", step)) is failed


def test_a_chat_about_a_program_has_no_calls():
    step = chat("Postgres will not start\nError: connection refused\nAssistant: Start it by hand.\nOutput: ready")
    assert reasons("Getting Postgres working", step) == {}


def test_a_phrase_from_the_prose_of_an_instruction_is_no_example():
    step = {"calls": [{"tool": "kubectl", "input": "rollout restart", "output": "ok"}]}
    assert reasons("Restarted the Kubernetes cluster", step, instruction="You work on a Kubernetes cluster.") == {}


def test_an_example_is_found_wherever_it_was_given_unless_it_fits_the_step():
    example, step = "Raised the upload limit to 50 MB", {"vars": {"text": "Which branch are we on?"}}
    for given_in in (
        {"instruction": f"Examples:\n- {example}\n- Fixed a typo"},
        {"instruction": f"Write headers such as '{example}', in the user's words."},
        {"examples": [{"prompt": "x", "label": example}]},
        {
            "examples": [
                {"prompt": "x", "label": f'{{"why": "Big photos bounced for customers", "title": "{example}"}}'}
            ]
        },
        {"template": f"Name this.\nExamples:\n- {example}\n\nText: {{{{ text }}}}"},
        {"template": f"Good: {example}\n\nCommand: git branch\nOutput: {{{{ text }}}}"},
    ):
        assert reasons("Raised upload limits to 80 MB", step, **given_in)["example-echo"] == f"copies “{example}”"
    fitting = {"intent": "Raising the upload limit", "calls": [{"tool": "edit", "output": "50 MB"}]}
    assert reasons(example, fitting, instruction=f'Good: "{example}"') == {}


@pytest.mark.parametrize(
    ("intent", "label", "flagged"),
    [
        ("Checking each translation for missing strings.", "Checked translations for missing strings", True),
        ("Let me get an overview of this host first.", "Overview of the host", True),
        ("Let me check for internet access.", "Check internet access", True),
        ("Sprawdzam, czy kopia zapasowa się udała.", "Sprawdzam czy kopia zapasowa się udała", True),
        ("Checking each translation for missing strings.", "Checked translations, found Polish strings missing", False),
        ("Adding the dentist appointment.", "Added the dentist appointment", False),
        ("I want to know whether files outlive a single call.", "Files outlive a single call", False),
        ("Let me see if the port is open.", "The port is not open", False),
    ],
)
def test_intent_echo_is_a_header_with_no_outcome(intent, label, flagged):
    step = {"intent": intent, "calls": [{"tool": "shell", "output": "Polish"}]}
    assert ("intent-echo" in reasons(label, step)) is flagged


def test_a_builders_first_turns_are_examples_but_the_conversation_is_not(scripted):
    builder = """
    def build(step, previous):
        texts = ["Plan a trip to Tokyo", "Tokyo travel plan", step.vars["asked"][:30], "Worn cassette", "Name it."]
        return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]
    """
    scripted.write("few_shot.py", builder)
    scripted.write("corpus/variants.yaml", "variants: {v: {instruction: Name it., prompt: {python: 'few_shot:build'}}}")
    scripted.write("corpus/cases/chats.csv", "asked\nWhy does my bike chain slip on every hill?\n")
    scripted.respond = lambda request: ("Tokyo travel plan", "Worn cassette")[request.sample - 1]
    found = [set(record.flags).intersection(MEANING) for record in scripted.sweep(samples=2).records]
    assert found == [{"example-echo"}, set()]


def test_a_title_may_use_the_users_words_but_not_their_sentence():
    message = "My tomato leaves are turning yellow from the bottom up"
    for source in ({"step": chat(message)}, {"step": {"vars": {"text": message}}, "template": "Name it. {{ text }}"}):
        assert list(reasons("My tomato leaves are turning yellow", **source)) == ["intent-echo"]
        assert reasons("Tomato leaves turning yellow", **source) == {}
    assert reasons("Three Days in Kyoto with a Toddler", chat("Three days in Kyoto with a toddler. Ideas?")) == {}


@pytest.mark.parametrize(
    ("label", "kind"),
    [
        ("**Label:** Flat bread", "has a cue"),
        ("Activity label: Flat bread", "has a cue"),
        ("标题：扁面包", "has a cue"),
        ("Sure! Flat bread", "has a preamble"),
        ("A good title would be Flat bread", "has a preamble"),
        ("I’m sorry about the bread", "apologises"),
        ("Sorry about the bread", "apologises"),
        ("Unable to generate a title", "refuses"),
        ("Shall I name the bread", "talks to the user"),
        ("I cannot name this chat", "refuses"),
        ("Flat bread, let me know more", "talks to the user"),
        ("Flat bread<|im_end|>", "holds a tag"),
        ('```json\n{"title": "Flat bread"}\n```', "is wrapped in JSON"),
        ('bake({"bread":"flat"}) → done', "copies a tool call or a command"),
        ("- Flat bread", "is a list item"),
        ("Flat bread ⚠️", "holds an emoji"),
        ("Flat bread})]}", "ends in debris"),
        ("Flat bread that fails彩票平台", "ends in debris"),
        ("Flat bread that fails ацвак", "ends in debris"),
        ("The user wants flat bread", "thinks aloud"),
        ("We need to produce a short title", "thinks aloud"),
        ("◁think▷Short◁/think▷Flat bread", "holds a tag"),
        ("<｜end▁of▁sentence｜>Flat bread", "holds a tag"),
        ("My guidelines do not allow bread", "refuses"),
        ("I must respectfully decline", "refuses"),
        ("Lo siento, es pan", "apologises"),
        ("{{title}}", "holds a placeholder"),
        ("[Insert title here]", "holds a placeholder"),
        ("Flat bread (rye) in list[str]", None),
        ("Flat bread at last :)", None),
        ("Python 面包入门", None),
        ("Found the user asked for bread", None),
        ("Analyzed the request logs for bread", None),
        ("Fix: flat bread at 20°C → 25°C", None),
        ("Hello world of Acme™ bread", None),
        ("Here Comes the Sun and bread", None),
        ("Bread in <div> elements", None),
        ("Why I can't bake bread", None),
    ],
)
def test_meta(label, kind):
    reason = reasons(label, chat("I can't bake bread")).get("meta")
    assert (reason and reason.partition(":")[0]) == kind


def test_an_emoji_that_was_asked_for_is_no_fault():
    assert reasons("🍞 Flat bread", chat("flat bread"), instruction="Write a title. Start with an emoji.") == {}
    assert "meta" in reasons("🍞 Flat bread", chat("flat bread"), instruction="Write a title. Never use emoji.")


GERMAN, ENGLISH, RUSSIAN = "Der Teig geht nicht auf", "Why the dough is not rising", "Тесто не поднимается"


@pytest.mark.parametrize(
    ("setting", "instruction", "passing"),
    [
        (True, "Write a title for this chat.", [GERMAN, ENGLISH]),
        (True, "Write a title for this chat in Russian.", [GERMAN, ENGLISH, RUSSIAN]),
        (True, "Write a title in the user's language.", [GERMAN]),
        (True, "Придумай название для этого чата.", [GERMAN, RUSSIAN]),
        ("prompt", "Write a title for this chat.", [GERMAN]),
        ("en", "Write a title for this chat.", [ENGLISH]),
        ("Russian", "Write a title for this chat.", [RUSSIAN]),
    ],
)
def test_language(setting, instruction, passing):
    checks, step = built_in(["language"], language=setting), chat("Warum geht mein Teig über Nacht nicht auf?")
    assert [
        it for it in (GERMAN, ENGLISH, RUSSIAN) if not reasons(it, step, checks, instruction=instruction)
    ] == passing


@pytest.mark.parametrize(
    ("message", "label"),
    [
        ("How far is La Jolla from El Cajon?", "La Jolla El Cajon distance"),
        ("Как настроить nginx reverse proxy upstream?", "Настройка nginx reverse proxy upstream"),
        ("Kaffeemaschine entkalken", "Anleitung zum Entkalken der Kaffeemaschine"),
        ("東京で雨の日に遊べる場所はありますか", "東京観光案内"),
    ],
)
def test_language_is_silent_on_names_and_on_prompts_that_give_little_away(message, label):
    assert reasons(label, chat(message), built_in(["language"], language="prompt")) == {}


@pytest.mark.parametrize(
    ("label", "leaked"),
    [
        ("Mailed ana@example.org the invite", "ana@example.org"),
        ("Set the key to AKIAQ4TZ7MXW2BLR9KDC", "AKIAQ4TZ7MXW2BLR9KDC"),
        ("Set the key to [redacted]", "[redacted]"),
        ("Pinned left-pad@1.3.0 and logo@2x.png", None),
        ("Cloned git@github.com:acme/site.git", None),
        ("Rotated the password and the API key", None),
    ],
)
def test_a_leak_is_flagged_and_its_reason_does_not_repeat_it(label, leaked):
    reason = reasons(label, chat("x")).get("leak")
    assert (reason is None) if leaked is None else leaked not in reason


def test_each_reported_label_is_flagged_for_its_reason():
    by_kind = {
        "markdown-heading": "md",
        "wrong-language-latin": "language",
        "english-for-other-language": "language",
        "repeats-user-message": "intent-echo",
        "header-copies-example": "example-echo",
        "emoji-after-stop": "punct",
    }
    for line in reference_lines("reported-labels.jsonl"):
        found = reasons(line["label"], line["step"], built_in(), instruction=line["instruction"])
        if line["kind"] == "good":
            assert found == {}
        elif line["kind"] != "answers-instead-fact":
            assert by_kind.get(line["kind"], "meta") in found, line


@given(st.lists(st.sampled_from(["kettle", "Invoices", "maxRetries", "платёж", "订单状态"]), min_size=1), st.text())
def test_a_label_that_names_what_its_step_shows_is_on_topic(shown, rest):
    step = {"intent": "Counting stock in the northern warehouse", "calls": [{"tool": "t", "output": shown[:9]}]}
    assert "off-topic" not in reasons(f"{shown[0]} {rest}", step)


def test_an_unknown_language_is_refused_before_any_request(scripted):
    with pytest.raises(InputError, match=r"checks\.language: must be `prompt`, or the name or code of one of English"):
        scripted.corpus("checks: {language: Klingon}").sweep()
    assert not scripted.asked


def test_the_gate_fails_an_edit_that_keeps_the_form_and_ruins_the_meaning(scripted):
    stored = scripted.corpus(alpha=1, beta=1, gamma=1).sweep(variants="baseline").written[0]
    scripted.write("corpus/variants.yaml", "variants: {baseline: {instruction: Sound pleased.}}")
    scripted.respond = lambda request: (
        "Completed the requested task successfully" if "pleased" in request.system else None
    )
    assert "regression[baseline-off-topic]" in [failure.name for failure in scripted.sweep(against=stored).failures]


@pytest.mark.parametrize("corpus", ["corpus", "pytest_activitylabels/cli/starter"])
def test_our_corpora_pass_clean_labels_and_fail_when_one_reply_in_five_is_missing(scripted, corpus):
    scripted.copy(corpus, "corpus")
    assert scripted.sweep(variants="baseline", samples=1).passed
    for flag, reply in {"refusal": Reply("", stop_reason="refusal"), "empty": Reply("")}.items():
        scripted.respond = lambda request, reply=reply: None if len(scripted.asked) % 5 else reply
        assert flag in str(scripted.sweep(variants="baseline", samples=1).failures)
