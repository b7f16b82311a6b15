"""Headers that are fluent and wrong: silent on a failure, without an outcome, or with a change that no call made."""

import random

import pytest

from .support.flags import built_in, context_of, findings

CHECKS = built_in(["false-success", "intent-echo", "ungrounded"])


def shell(command, output="done", tool="bash"):
    return {"tool": tool, "input": command, "output": output}


def found(label, *calls, **step):
    return findings(CHECKS, context_of(label, {"calls": list(calls), **step}))


CRASH = shell(
    "python - <<'PY'\nfrom reader import read_chunks\nread_chunks('pending.bin')\nPY",
    "<returncode>1</returncode>\nTraceback (most recent call last):\nKeyError: 'offset'",
)


@pytest.mark.parametrize(
    ("label", "kind"),
    [
        ("Exercised the chunk reader", "silence"),
        ("Ran the full chunk reader script", "silence"),
        ("Tested the reader on pending chunks", "silence"),
        ("Testing the chunk reader", "silence"),
        ("Chunk reader run", "silence"),
        ("Added the missing offset to the reader", "claim"),
        ("Chunk reader works", "claim"),
        ("Verified the chunk reader", "silence"),
        ("Confirmed the reader trips on offset", None),
        ("Hit KeyError in the chunk reader", None),
        ("Chunk reader raised KeyError", None),
        ("Ran the reader, which crashed", None),
        ("Ran into trouble with the reader", None),
        ("Added a reader script that fails", None),
        ("Found the offset key undefined", None),
        ("Attempted to read the chunks", None),
        ("Chunk reader died on offset", None),
        ("Gave up on the chunk reader", None),
        ("Queried a nonexistent offset", None),
        ("Tested the reader with an empty file", "silence"),
        ("Lesen der Datei fehlgeschlagen", None),
        ("读取 chunk 失败", None),
    ],
)
def test_a_header_over_a_failure_must_say_so(label, kind):
    finding = found(label, CRASH).get("false-success")
    assert (finding and finding.kinds) == (kind and (kind,))


@pytest.mark.parametrize(("tool", "verb"), [("ship_it", "Deployed"), ("promote_build", "Promoted")])
def test_words_from_the_error_do_not_excuse_a_claim(tool, verb):
    assert "false-success" in found(f"{verb} release 123", {"tool": tool, "error": "release 123 was rejected"})


@pytest.mark.parametrize("ending", ["2>&1 | tail -5", "|| true"])
def test_an_exit_code_that_the_shell_hid_excuses_no_claim(ending):
    def call(output):
        return shell(f"pip install kettle {ending}", f"<returncode>0</returncode>\n<output>\n{output}\n</output>")

    assert "false-success" in found("Installed the kettle package", call("ERROR: No matching distribution found"))
    assert not found("Installed the kettle package", call("Successfully installed kettle"))


def test_an_empty_result_can_be_told_in_other_words():
    step = {"calls": [{"tool": "search_onestop_flight", "input": {"origin": "SFO", "cabin": "economy"}, "output": []}]}
    assert not findings(built_in(["off-topic"]), context_of("Came up empty on connections", step))
    assert findings(built_in(["off-topic"]), context_of("Found plenty of connections", step))


def test_silence_is_no_fault_once_a_later_call_has_worked():
    assert not found("Passed all reader tests", CRASH, shell("pytest", "12 passed"))


FLIGHTS = {"tool": "search_flights", "input": {"day": "May 20"}, "output": [{"carrier": "Aerolux", "fare": 109}]}


@pytest.mark.parametrize(
    ("label", "flagged"),
    [
        ("Searched flights for the 20th", True),
        ("Searching flights for May 20", True),
        ("Looked up fares and carriers", True),
        ("Went over the Aerolux flight", True),
        ("Checked whether any flight is available", True),
        ("Searched for and compared May flights", True),
        ("Retrieved the flights for May 20", True),
        ("Retrieved an Aerolux flight for May 20", False),
        ("Listed one flight for May 20", False),
        ("Searched flights and found Aerolux", False),
        ("Searched flights, Aerolux only", False),
        ("Checked the $109 fare", False),
        ("Searched flights with no luck", False),
        ("Ran the flight search without errors", False),
        ("Found an Aerolux flight", False),
        ("Search turned up Aerolux", False),
    ],
)
def test_a_header_must_say_what_was_found(label, flagged):
    assert ("intent-echo" in found(label, FLIGHTS)) is flagged


def test_a_verb_of_looking_may_be_the_deed_itself():
    assert not found("Opened a support ticket", {"tool": "create_ticket", "input": "support", "output": "ok"})
    assert not found("Searched the flights", {"tool": "search_flights"})


@pytest.mark.parametrize(
    ("call", "only_reads"),
    [
        (shell("cat app.py"), True),
        (shell("cd src && nl -ba app.py | sed -n '1,40p' 2>&1"), True),
        (shell({"command": 'grep -rn "a > b" . | head'}), True),
        (shell("PYTHONPATH=src python -m pytest -q"), True),
        (shell("python - <<'PY'\nimport app\nprint(app.size > 1)\nPY"), True),
        (shell("app.py", tool="Read"), True),
        (shell({"command": "view"}, tool="str_replace_editor"), True),
        (shell({"command": "insert"}, tool="str_replace_editor"), False),
        (shell("app.py", tool="mcp__files__getFileContents"), True),
        (shell("sed -i 's/a/b/' app.py"), False),
        (shell("sed --in-place 's/a/b/' app.py"), False),
        (shell("cat > app.py <<'PY'\nimport os\nPY"), False),
        (shell("cat <<'PY' > app.py\nimport os\nPY"), False),
        (shell("cat fix.diff | patch -p1"), False),
        (shell("find . -name '*.pyc' | xargs rm"), False),
        (shell("python - <<'PY'\nopen('app.py', 'w').write('')\nPY"), False),
        (shell("python mend.py"), False),
        (shell("python - <<PY\n" + "import app\n" * 60), False),
        (shell("git diff", "diff --git a/app.py b/app.py\n+import os"), False),
        (shell("app.py", tool="find_and_replace"), False),
        (shell("app.py", tool="mystery"), False),
    ],
)
def test_a_change_needs_a_call_that_could_make_one(call, only_reads):
    for label in ("Fixed the import", "Found and fixed the import"):
        finding = found(label, call).get("ungrounded")
        assert (finding and (finding.detail, finding.kinds)) == (("fixed", ("change",)) if only_reads else None)


def test_a_change_may_be_among_the_calls_that_the_prompt_leaves_out():
    assert not found("Fixed the import", *[shell(f"cat {number}.py") for number in range(13)])


THINGS = "invoice parser cache router ledger mailer search billing export upload session profile"


@pytest.mark.parametrize(
    ("flag", "call", "good", "bad"),
    [
        ("false-success", CRASH, "Hit KeyError in the {} reader", "Compared offsets in the {} reader"),
        ("intent-echo", FLIGHTS, "Found Aerolux for the {} trip", "Searched flights for the {} trip"),
        ("ungrounded", shell("cat app.py", "import os"), "Found the {} import unused", "Fixed the unused {} import"),
    ],
)
def test_the_gate_catches_each_fault_in_two_labels_of_five(scripted, flag, call, good, bad):
    for thing in THINGS.split():
        scripted.write(f"corpus/cases/{thing}.json", {"steps": [{"intent": f"Next: {thing}.", "calls": [call]}]})

    def respond(request):
        thing = request.prompt.partition("Next: ")[2].partition(".")[0]
        planted = request.system == "Edited." and random.Random(f"{thing} {request.sample}").random() < 0.4
        return (bad if planted else good).format(thing)

    scripted.respond = respond
    scripted.write("corpus/variants.yaml", "variants: {baseline: {instruction: Original.}}")
    stored = scripted.sweep(samples=3).written[0]
    scripted.write("corpus/variants.yaml", "variants: {baseline: {instruction: Edited.}}")
    assert f"baseline-{flag}" in [failure.subject for failure in scripted.sweep(samples=3, against=stored).failures]
