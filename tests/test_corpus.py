import pytest

from pytest_activitylabels import InputError
from pytest_activitylabels.checks.registry import checks_of
from pytest_activitylabels.corpus.ablation import neighbours
from pytest_activitylabels.corpus.loading import load_corpus
from pytest_activitylabels.corpus.prompt import Prompts

from .support.project import ROOT, needs_program

ONE_VARIANT = "variants: {v: {instruction: Hi.}}\n"
ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))


@pytest.fixture
def load(scripted):
    def load(variants=ONE_VARIANT, case="steps: [{intent: x}]", name="c.yaml"):
        scripted.write("corpus/variants.yaml", variants)
        scripted.write(f"corpus/cases/{name}", case)
        corpus = load_corpus(scripted.root / "corpus")
        checks_of(corpus, {})
        return corpus

    return load


@pytest.mark.parametrize(
    ("variants", "message"),
    [
        (ONE_VARIANT + "threshold: {len: 1}", "variants.yaml:2: threshold: unknown key; did you mean 'thresholds'?"),
        (
            ONE_VARIANT + "thresholds:\n  lenn: 1",
            "variants.yaml:3: thresholds.lenn: unknown flag 'lenn'; did you mean 'len'?",
        ),
        (ONE_VARIANT + "thresholds: {len: 0.2}", "0.2 may mean a share or a count: write 20%"),
        (ONE_VARIANT + "thresholds: {len: 120%}", "a share up to 100%"),
        (ONE_VARIANT + "thresholds: {redundant: 1}", "this limit would check nothing"),
        (ONE_VARIANT + "checks: {pnuct: false}", "did you mean 'punct'?"),
        (ONE_VARIANT + ONE_VARIANT, "variants.yaml:2: variants: duplicate key, first on line 1"),
        (
            "variants: {v: {sentences: [rol]}}\nsentences: {role: Hi.}",
            "variants.v.sentences[0]: unknown sentence 'rol'",
        ),
        ("variants: {v: {history: 3}}", "exactly one of"),
        ("variants: {v: {instruction: Hi., history: -1}}", "variants.v.history: must be 0"),
        ("variants:\n\tv: 1", "indent with spaces"),
        ("variants:\xa0\n  v: 1", "no-break spaces"),
        ("", "the file is empty"),
        (ONE_VARIANT.encode("utf-16"), "save it as UTF-8"),
        (ALIAS_BOMB, "aliases expand past the limit of 16 MB"),
        ("a: " + "[" * 200 + "]" * 200, "nested deeper than the limit of 100"),
        pytest.param(b"#" * (17 * 2**20), "larger than the limit of 16 MB", id="too large"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_faulty_variants_file_is_named_by_line_and_field(load, variants, message):
    with pytest.raises(InputError) as refusal:
        load(variants)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "case", "message"),
    [
        ("c.yaml", "steps:\n  - calls:\n      - {tool: t, ouput: x}", "c.yaml:3: steps[0].calls[0].ouput: unknown key"),
        ("c.json", '{"steps": [\n{"intent": "x"},\n{"intnet": "x"}]}', "c.json:3: steps[1].intnet: unknown key"),
        ("c.json", '{"steps": [],\n"steps": []}', "c.json:2: not valid JSON"),
        ("c.json", '{"steps": [{"intent": "café"}]}'.encode("cp1252"), "c.json: not UTF-8 text (it holds byte 0xe9)"),
        ("c.json", '{"steps": [{"intent": "x"}]}'.encode("utf-16"), "c.json: not UTF-8 text"),
        ("c.json", b"\xef\xbb\xbf\r\n", "c.json: the file is empty"),
        ("c.json", '\ufeff{"steps": [\r\n{"intent": "世界"},\r\n{"intnet": 1}]}'.encode(), "c.json:3: steps[1].intnet"),
        ("c.yaml", "steps:\n- {id: a, intent: x}\n- {id: a, intent: y}", "c.yaml:3: steps[1].id: duplicate id 'a'"),
        ("c.yaml", "steps: [{verbatim: x, intent: y}]", "is the whole prompt"),
        ("c.yaml", "steps: [{calls: [{tool: t, output: x, error: y}]}]", "not both"),
        ("c.yaml", "steps: []", "c.yaml:1: steps:"),
    ],
)
def test_a_faulty_case_is_named_by_line_and_field(load, name, case, message):
    with pytest.raises(InputError) as refusal:
        load(case=case, name=name)
    assert message in str(refusal.value)


def test_two_files_cannot_share_an_id(load):
    load()
    with pytest.raises(InputError, match="duplicate id 'c', also in"):
        load(name="deeper/c.yml")


def test_plain_scalars_stay_as_typed(load):
    corpus = load(
        case="steps: [{calls: [{tool: t, output: [no, 1.10, 012, 12:30, 2026-01-01, ~, 1.5, 7, true, null]}]}]"
    )
    expected = ["no", "1.10", "012", "12:30", "2026-01-01", "~", 1.5, 7, True, None]
    assert corpus.cases["c"].steps[0].calls[0].output == expected


def test_a_bom_crlf_and_blank_lines_change_nothing(load):
    case = "steps:\n  - verbatim: |\n      Привет\n      世界\n"
    saved = b"\xef\xbb\xbf" + f"\n\n{case}\n\n".replace("\n", "\r\n").encode()
    assert load(case=case).cases == load(case=saved).cases


def test_half_an_emoji_in_json_is_replaced(load):
    corpus = load(case=r"""{"steps": [{"intent": "\ud83d \ude00 \ud83d\ude00 \\ud83d"}]}""", name="c.json")
    assert corpus.cases["c"].steps[0].intent == "\ufffd \ufffd 😀 \\ud83d"


def test_the_most_specific_threshold_wins(load):
    config = load(
        """
        thresholds: {len: 1, md: 1, punct: 1, quote: 1, refusal: null}
        variants: {v: {instruction: Hi., thresholds: {md: 2, punct: 2}}}
        models: {local: {thresholds: {punct: 3, quote: null}}}
        """
    ).config
    assert config.thresholds_for("v", "local:tiny") == {"len": 1, "md": 2, "punct": 3, "empty": "10%"}
    assert config.thresholds_for("v", "other") == {"len": 1, "md": 2, "punct": 2, "quote": 1, "empty": "10%"}


def test_a_file_source_warns_when_it_drifts_from_the_table(load, scripted):
    corpus = load("sentences: {a: One., b: Two.}\nvariants: {v: {source: {file: p.txt}}, w: {sentences: [a, b]}}")
    scripted.write("corpus/p.txt", b"\xef\xbb\xbfTwo. One.\r\n")
    assert corpus.variant("v").instruction == "Two. One."
    assert corpus.drift_warning(corpus.variant("v")) is None

    scripted.write("corpus/p.txt", "One. Three.")
    assert corpus.drift_warning(corpus.variant("v")).endswith("- 'Two.'\n  + 'Three.'")


def test_a_python_source(scripted):
    scripted.corpus().write("app/prompts.py", "HEADER = 'From Python.'")
    scripted.write("corpus/variants.yaml", 'variants: {v: {source: {python: "app.prompts:HEADER"}}}')
    scripted.sweep()
    assert scripted.asked[0].system == "From Python."
    scripted.write("corpus/variants.yaml", scripted.read("corpus/variants.yaml").replace("HEADER", "RENAMED"))
    with pytest.raises(InputError, match=r"variants.yaml:1: variants.v.source: cannot import app.prompts:RENAMED"):
        scripted.sweep()


def test_a_node_source_and_its_override(load, scripted, monkeypatch):
    needs_program("node")
    corpus = load("variants: {v: {source: {node: built.cjs, export: HEADER}}}")
    with pytest.raises(InputError, match="build it, or set LABEL_EVAL_DIST"):
        corpus.variant("v")
    scripted.write("corpus/built.cjs", "console.log('noise'); exports.HEADER = 'From Node é.'")
    assert corpus.variant("v").instruction == "From Node é."
    monkeypatch.setenv("LABEL_EVAL_DIST", str(scripted.write("else where.mjs", "export const HEADER = 'Other.'")))
    assert corpus.variant("v").instruction == "Other."


def test_each_neighbour_differs_in_one_factor(load):
    variant = load("sentences: {a: One., b: Two.}\nvariants: {v: {sentences: [a, b], history: 3}}").variant("v")
    assert {it.name: (it.instruction, it.history) for it in neighbours(variant)} == {
        "v~no-a": ("Two.", 3),
        "v~a-last": ("Two. One.", 3),
        "v~no-b": ("One.", 3),
        "v~history-0": ("One. Two.", 0),
        "v~history-all": ("One. Two.", "all"),
    }


def test_python_data_gives_the_same_corpus_as_files(load, tmp_path):
    config, cases = {"variants": {"v": {"instruction": "Hi."}}}, {"c": {"steps": ({"intent": "x"},)}}
    built, read = load_corpus(tmp_path / "absent", config=config, cases=cases), load()
    assert (built.variant("v"), built.cases) == (read.variant("v"), read.cases)
    assert cases == {"c": {"steps": ({"intent": "x"},)}}


@pytest.mark.parametrize(
    ("variant", "case", "message"),
    [
        ({"histroy": 1}, {}, "the corpus given in Python: variants.v.histroy: unknown key; did you mean 'history'?"),
        ({"prompt": len}, {}, "variants.v.prompt: a function is given by its name"),
        ({}, {"steps": [{"intnet": "x"}]}, "cases['c']: steps[0].intnet: unknown key"),
        ({}, {"steps": [{"vars": {"a": {1, 2}}}]}, "cases['c']: steps[0].vars.a: must be text,"),
        ({}, {"steps": [{"vars": {1: "a"}}]}, "cases['c']: steps[0].vars: a key must be text (found 1)"),
        ({}, {"id": "d"}, "cases['c']: id: differs"),
    ],
)
def test_faulty_python_data_is_named_by_its_place(tmp_path, variant, case, message):
    config = {"variants": {"v": {"instruction": "Hi."} | variant}}
    with pytest.raises(InputError) as refusal:
        load_corpus(tmp_path, config=config, cases={"c": {"steps": [{"intent": "x"}]} | case})
    assert message in str(refusal.value)


def test_the_local_models_limits_fail_a_model_that_copies_an_example(scripted):
    scripted.copy("corpus", "corpus")
    copied = "Traced the timeout to a stale DNS entry"
    scripted.respond = lambda request: f"Title: {request.examples[0][1] if request.examples else copied}"
    failed = {failure.subject for failure in scripted.sweep(variants="baseline,shipping", model="local").failures}
    assert {f"{name}-{flag}" for name in ("baseline", "shipping") for flag in ("example-echo", "meta")} <= failed


def test_no_example_of_shipping_uses_a_step_of_the_corpus():
    corpus = load_corpus(ROOT / "corpus")
    shipping, prompts = corpus.variant("shipping"), Prompts()
    steps = [step for case in corpus.cases.values() for step in case.steps]
    shown = {line for step in steps for line in prompts.body(shipping, step).splitlines()}
    taught = {line for example in shipping.examples for line in example.prompt.splitlines()}
    assert shown & taught == {"", "Tool calls:", "Label:"}
