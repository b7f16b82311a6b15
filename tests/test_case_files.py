"""Cases as people keep them: in tables, and in YAML typed by hand."""

import json
from pathlib import Path

import pytest

from pytest_activitylabels import InputError
from pytest_activitylabels.corpus.loading import load_corpus
from pytest_activitylabels.support.yaml_files import parse_yaml

TEMPLATE = "variants:\n  baseline: {instruction: Name it., template: '{{ user_input }}|{{ note }}'}\n"
ROWS = [
    {"user_input": "Why, é?\nWhy?", "expected": "bread", "note": ""},
    {"user_input": "007", "expected": "", "note": "x"},
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rows.csv", 'user_input,expected,note\n"Why, é?\nWhy?",bread,\n 007 ,,x\n'),
        ("rows.CSV", '\ufeffsep=;\r\nUser Input;Expected;Note;\r\n"Why, é?\r\nWhy?";bread;;\r\n;;;\r\n007;;x;\r\n'),
        ("rows.tsv", '\tuser_input\texpected\tnote\n0\t"Why, é?\nWhy?"\tbread\t\n1\t007\t\tx'),
        ("rows.jsonl", "\n\n".join(map(json.dumps, ROWS))),
        ("rows.json", json.dumps(ROWS, indent=2)),
    ],
)
def test_each_row_is_a_case(scripted, name, content):
    scripted.write("corpus/variants.yaml", TEMPLATE)
    scripted.write(f"corpus/cases/{name}", content.encode())
    records = scripted.sweep(samples=1).records
    assert sorted(it.prompt for it in scripted.asked) == ["007|x", "Why, é?\nWhy?|"]
    assert {it.case_id: "expect" in (it.reasons or {}) for it in records} == {"rows-1": True, "rows-2": False}


@pytest.mark.parametrize(
    ("row", "mentions", "avoids"),
    [
        *(({name: "rye"}, ["rye"], []) for name in ("expect", "Expected", "__expected", "Expected Output")),
        ({"expected": "rye bread; 1,000 g, salt\nyeast"}, ["rye bread", "1,000 g", "salt", "yeast"], []),
        ({"expected": "rye | spelt; salt"}, [["rye", "spelt"], "salt"], []),
        ({"expected": '["a, b", ["c", "d"]]'}, ["a, b", ["c", "d"]], []),
        ({"expected": "fix: typo"}, ["fix: typo"], []),
        ({"expect": {"mentions": ["rye"], "avoids": "cake"}}, ["rye"], ["cake"]),
        ({"__expected1": "icontains-any: a,b", "__expected2": "not-contains:c, d"}, [["a", "b"]], ["c, d"]),
    ],
    ids=str,
)
def test_what_a_row_expects_is_read(scripted, row, mentions, avoids):
    scripted.write("corpus/variants.yaml", TEMPLATE)
    scripted.write("corpus/cases/a.jsonl", json.dumps({"input": "x", "thresholds": {"expect": 0}} | row))
    case = load_corpus(scripted.root / "corpus").cases["a-1"]
    assert (case.steps[0].expect.mentions, case.steps[0].expect.avoids) == (mentions, avoids)
    assert case.thresholds == {"expect": 0}


def test_a_limit_on_expect_is_refused_if_no_column_was_read_for_it(scripted):
    scripted.write("corpus/variants.yaml", TEMPLATE + "thresholds: {expect: 0}")
    scripted.write("corpus/cases/a.csv", "user_input,should say\nx,y")
    with pytest.raises(InputError, match=r"variants.yaml:3: thresholds.expect: .*a.csv a column `expected`"):
        load_corpus(scripted.root / "corpus")


def test_a_line_may_be_a_whole_case_and_a_row_may_name_itself(scripted):
    scripted.write("corpus/variants.yaml", TEMPLATE)
    scripted.write(
        "corpus/cases/a.jsonl", '{"steps": [{"intent": "Go"}]}\n{"id": 7, "verbatim": "Hi", "production": "Ho"}'
    )
    cases = load_corpus(scripted.root / "corpus").cases
    assert (cases["a-1"].steps[0].intent, cases["7"].steps[0].verbatim, cases["7"].steps[0].production) == (
        "Go",
        "Hi",
        "Ho",
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "input\n", "a.csv: holds no cases"),
        ("a.csv", "My cases,,\ninput,expected,note\nx,y,z", "a.csv:2: .*3 cells under 1 .*if line 1 is a title"),
        ("a.csv", "\nMy cases\ninput;expected\nx;y", "if line 2 is a title"),
        ("a.csv", "My cases, March\ninput,Expected\nx,y", "a.csv:2: these look like the column names"),
        ("a.tsv", "\t\tMy cases\ninput\texpected\tnote\nx\ty\tz", "if line 1 is a title"),
        ("a.csv", "input,__expected\nx,llm-rubric: is kind", "a.csv:2: __expected: this assertion cannot be checked"),
        ("a.csv", "input,__expected\nx,is-json", "cannot be checked"),
        ("a.csv", "input,expected\nx,not-contains-all: a;b", "cannot be checked"),
        ("a.jsonl", '{"vars": {}, "assert": [{"type": "equals"}]}', "assert: assertions are not read"),
        ("a.jsonl", '{"input": "x", "expect": {"mention": "y"}}', "did you mean 'mentions'"),
        ("a.json", '[\n{"input": "x"},\n"y"]', "a.json:3: must be a mapping"),
        ("a.json", "[]", "holds no cases"),
        ("a.csv", "input,input\nx,y", "a name of its own"),
        ("a.csv", "id,input\na,x\na,y", "a.csv:3: id: duplicate id 'a'"),
        ("a.jsonl", '{"input": "x"}\n["y"]', "a.jsonl:2: must be a mapping"),
    ],
)
def test_a_faulty_table_is_refused_by_line(scripted, name, content, message):
    scripted.write("corpus/variants.yaml", TEMPLATE)
    scripted.write(f"corpus/cases/{name}", content)
    with pytest.raises(InputError, match=message):
        load_corpus(scripted.root / "corpus")


@pytest.mark.parametrize(
    "text",
    [
        "Never start with # or a quote.",
        "Never start with #",
        "Avoid #hashtags",
        "Use no emoji, #tags or quotes",
        "Merged PR #42",
        "Be brief. Drop each # and each quote.",
        "Écris un titre sans #hashtag ni guillemets.",
        "Be brief.\n  Do not use # at all",
    ],
)
def test_prose_cut_at_a_number_sign_is_refused(text):
    with pytest.raises(InputError, match=rf"x:{2 + text.count(chr(10))}: instruction: YAML reads '#.*in quotes"):
        parse_yaml(f"é😀: 1\ninstruction: {text}\n", Path("x"))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Write a label. # or a title.", "Write a label."),
        ("Write a label # the short one", "Write a label"),
        ("Write a label # keep it terse.", "Write a label"),
        ("Never start with  # two spaces", "Never start with"),
        ("ls -a # lists all", "ls -a"),
        ("no # stays text", "no"),
        ("20% #1 priority", "20%"),
        ("baseline #2", "baseline"),
        ("'Never start with # or a quote.'", "Never start with # or a quote."),
        ("C# is fine", "C# is fine"),
    ],
)
def test_a_real_comment_is_one(text, value):
    assert parse_yaml(f"key: {text}\n", Path("x")).data == {"key": value}


@pytest.mark.parametrize("off", ["False", "FALSE", "no", "off"])
def test_other_spellings_of_a_boolean_count_only_where_one_is_needed(scripted, off):
    scripted.corpus(f"checks: {{punct: {off}, len: {off}, md: True}}")
    scripted.write("corpus/cases/typed.yaml", f"steps:\n  - calls: [{{tool: ask, output: {off}}}]\n")
    scripted.respond = lambda request: "**Done**."
    flags = {
        flag for it in scripted.sweep(variants="baseline", cases="typed", samples=1).records for flag in it.reasons
    }
    assert flags & {"punct", "len", "md"} == {"md"}
    assert f"→ {off}\n" in scripted.asked[0].prompt
