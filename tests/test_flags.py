import pytest

from .support.flags import built_in, context_of, findings
from .support.properties import given, st
from .support.reference import reference_lines

ALL = built_in()
FORM = [check for check in ALL if check.aspect == "form" or check.name in ("empty", "expect")]


def flags_of(label, previous=(), tools=(), checks=FORM, **step):
    step = step or {"intent": "x", "calls": [{"tool": tool} for tool in tools]}
    found = findings(checks, context_of(label, step, previous))
    return [f"{name}:{it.detail}" if it.detail else name for name, it in found.items()]


def names(*arguments, **settings):
    return [flag.partition(":")[0] for flag in flags_of(*arguments, **settings)]


def test_every_reference_label_matches():
    lines = reference_lines("labels.jsonl")
    assert len(lines) == 300
    for line in lines:
        words = context_of(line["label"], {"intent": "x"}).words
        assert flags_of(line["label"], line["previous"], line["tools"]) == line["flags"]
        assert (len(words), "".join(words[:1])) == (line["wordCount"], line["firstWord"])


@pytest.mark.parametrize(
    ("label", "tools", "flags"),
    [
        ("Found the stale lock", [], []),
        ("Found the lock", [], ["len:3"]),
        ("Found one two three four five six seven eight nine", [], ["len:10"]),
        ("Found the stale lock;", [], ["punct"]),
        ("确认缓存在重启后仍然存在。", [], ["punct"]),
        ("“Found the stale lock file”", [], ["quote"]),
        ("«Found the stale lock file»", [], ["quote"]),
        ("Found the stale `lock`", [], ["quote", "md"]),
        ("# Found the stale lock", [], ["md"]),
        ("Found [the lock](here) again", [], ["md"]),
        ("Found the __stale__ lock", [], ["md"]),
        ("Found the _stale lock_ again", [], ["md"]),
        ("Found the ~~stale~~ lock", [], ["md"]),
        ("Found _lock and lock_id in a__b__c", [], []),
        ("Found the stale lock! 🍞", [], ["punct"]),
        ("Found the stale lock.👩🏽‍🔧⚠️", [], ["punct"]),
        ("✅ “Found the stale lock” 🎉", [], ["quote"]),
        ("Ran into a stale lock", [], ["opener"]),
        ("Checked it with 3 tool calls", [], ["count-echo"]),
        ("Found it by web search", ["web_search"], ["tool-echo:web_search"]),
        ("Found the lock already held elsewhere", ["read"], []),
        ("Found the git hook missing", ["git"], []),
        (
            "Found 2 matches via search_repositories",
            ["mcp__github__search_repositories"],
            ["tool-echo:mcp__github__search_repositories"],
        ),
        ("Found it with list issues", ["list_issues_mcp_tracker"], ["tool-echo:list_issues_mcp_tracker"]),
        ("Found the lock\nand freed it", [], ["multiline"]),
        ("", [], ["len:0", "empty"]),
    ],
)
def test_form(label, tools, flags):
    assert flags_of(label, tools=tools) == flags


@pytest.mark.parametrize(
    ("earlier", "label", "flags"),
    [
        ("Confirmed cache persists across restarts", "Confirmed cache persists across restarts.", ["punct", "restate"]),
        ("Confirmed the cache persists here", "Confirming the caches persist here", ["restate"]),
        ("Computed Fibonacci number for 10", "Computed Fibonacci number for 20", ["template"]),
        ("Found the migration was applied", "Found the migration was not applied", []),
        ("Found the schema migration was applied", "Found the schema migration wasn't applied", []),
        ("Found the payment service available", "Found the payment service unavailable", []),
        ("Found no errors in worker logs", "Found errors in worker logs", []),
        ("Подтвердил что кэш переживает перезапуск", "Подтвердил что кэш переживает перезапуск", ["restate"]),
        ("Подтвердил что кэш переживает перезапуск", "Подтвердил что кэш не переживает перезапуск", []),
        ("确认缓存在重启后仍然存在", "确认缓存在重启后仍然存在", ["restate"]),
        ("再起動後もキャッシュが残ることを確認", "再起動後もキャッシュが残ることを確認", ["restate"]),
    ],
)
def test_overlap(earlier, label, flags):
    assert names(label, [earlier, "Measured something else entirely"]) == flags


def test_a_name_that_the_prompt_shows_is_no_markdown():
    assert flags_of("Moved the imports into __init__.py", intent="Tidying __init__.py") == []


def test_settings_tune_a_check_or_turn_it_off():
    checks = built_in(len={"min": 1, "max": 2}, opener=["How"], punct=False, overlap=0.2)
    assert names("How now?", ["How so"], checks=checks) == ["opener", "restate"]


@pytest.mark.parametrize(
    ("label", "flags"),
    [
        ("Failed to refund the order", []),
        ("Found the refund was declined", []),
        ("Refunded the order at last", ["expect:lacks fail* or the like"]),
        ("Succeeded after one failed try", ["expect:says succeeded"]),
    ],
)
def test_expect(label, flags):
    expect = {"mentions": [["fail*", "declined"]], "avoids": ["succeeded"]}
    assert flags_of(label, intent="x", expect=expect) == flags


@pytest.mark.parametrize(
    ("shown", "label", "invented"),
    [
        ("118 passed in 31.72s", "Finished 118 tests in 32 seconds", None),
        ("118 passed in 31.72s", "Finished 181 tests in 32 seconds", "181"),
        ("2516582 bytes", "Measured the bundle at 2.4 MB", None),
        ("limit 25 MB", "Found uploads capped at 25 GB", "25"),
        ("keep_days: 14", "Found a 2-week retention period", None),
        ("amount_due: 249900", "Found $2,499 still due", None),
        ("temp_f: 50", "Found Denver at 10°C", None),
        ("notAfter=Mar 14 2027", "Found expiry on 2027-03-14", None),
        ("a.sql\nb.sql\nc.sql", "Found 3 migrations on disk", None),
        ("v22.11.0", "Confirmed Node 22.11 is installed", None),
        ("v22.11.0", "Confirmed Node v20.11.0 is installed", "v20.11.0"),
        ("src/net/client.py", "Raised the timeout in client.py", None),
        ("src/net/client.py", "Raised the timeout in src/net/server.py", "src/net/server.py"),
        ("DATABASE_URL is unset", "Found that REDIS_URL is unset", "REDIS_URL"),
        ("x" * 700 + " port 8443", "Found the port is 8443", "8443"),
    ],
)
def test_ungrounded(shown, label, invented):
    flags = flags_of(label, checks=built_in(["ungrounded"]), calls=[{"tool": "t", "output": shown}])
    assert flags == ([f"ungrounded:{invented}"] if invented else [])


LABEL_TEXT = st.text() | st.text(st.sampled_from("0123456789.,/-:%x# vaeMBs_٣²字\n"))


@given(LABEL_TEXT, LABEL_TEXT)
def test_no_text_crashes_a_check_or_is_flagged_without_a_reason(label, shown):
    for step in ({"intent": shown, "calls": [{"tool": "t", "error": shown}]}, {"verbatim": f"User: {shown}"}):
        found = findings(ALL, context_of(label, step, [shown], instruction=shown))
        assert all(finding.reason for finding in found.values())


@given(st.lists(st.sampled_from(["lock", "v1.2.3", "src/a.py", "12", "4.5%", "MAX_SIZE", "3x"]), min_size=1))
def test_a_label_copied_from_its_prompt_is_grounded_and_a_repeated_one_is_a_restate(words):
    label = " ".join(words)
    flags = names(label, [label], checks=ALL, calls=[{"tool": "t", "output": label[:590]}])
    assert "restate" in flags
    assert "ungrounded" not in flags or len(label) > 590


@pytest.mark.parametrize(
    ("label", "flag", "kinds"),
    [
        ("Found it", "len", {"short"}),
        ("Found " * 10, "len", {"long"}),
        ("# Found the **stale** `lock` in [a](b)", "md", {"heading", "emphasis", "code", "link"}),
        ("🔒 Found the stale lock", "meta", {"emoji"}),
        ("🔒 Title: Found the stale lock", "meta", {"emoji", "cue"}),
        ("Mailed AKIAQ4TZ7MXW2BLR9KDC to ana@example.org", "leak", {"secret", "address"}),
        ("Found the stale key", "expect", {"lacks", "says"}),
    ],
)
def test_a_flag_names_every_kind_of_its_fault(label, flag, kinds):
    step = {"intent": "x", "expect": {"mentions": ["lock"], "avoids": ["key"]}}
    assert set(findings(ALL, context_of(label, step))[flag].kinds) == kinds
