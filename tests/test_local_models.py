"""Real models, downloaded on first use."""

import asyncio

import pytest

from pytest_activitylabels import LabelContext, Request, RequestFailed
from pytest_activitylabels.checks.redundant import load_redundant_check
from pytest_activitylabels.models.local import LocalModel

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def answers(*requests, together=True, **settings):
    async def ask():
        model = LocalModel(SMALL, **settings)
        try:
            if together:
                return await asyncio.gather(*map(model.complete, requests))
            return [await model.complete(request) for request in requests]
        finally:
            await model.aclose()

    return asyncio.run(ask())


def test_a_sweep_needs_no_key_and_is_seeded_by_sample(project, server):
    del project.environment["ANTHROPIC_API_KEY"]
    project.corpus(chain=2).write(
        "corpus/variants.yaml", "variants: {v: {instruction: Describe this., max_tokens: 24}}"
    )
    project.sweep("--model", f"local:{SMALL}", "--samples", "3").expect(0, "6 labels · 0 errors · cost $0.00")
    alone = project.records
    project.sweep("--model", f"local:{SMALL}", "--samples", "3", "-n", "2").expect(0)

    assert project.records == alone
    assert len({record["label"] for record in alone if record["stepId"] == "1"}) > 1
    assert project.stored["manifest"]["model"]["answered"][0].startswith(f"{SMALL}@")
    assert server.count == 0


def test_the_model_knows_things_and_batching_changes_no_answer():
    requests = [
        Request("Answer briefly.", f"What is the capital of {country}?", max_tokens=16, sampling={"temperature": 0})
        for country in ("France", "Japan", "the kingdom of Spain")
    ]
    replies = answers(*requests)
    assert all(city in reply.text for city, reply in zip(("Paris", "Tokyo", "Madrid"), replies, strict=True))
    assert answers(*requests, together=False, reusable_tokens=0) == replies


def test_a_prompt_past_the_context_is_an_error():
    with pytest.raises(RequestFailed, match="has room for"):
        answers(Request("Hi.", "word " * 9000))


def test_a_folder_that_is_no_model_is_a_usage_error(project):
    project.corpus().sweep("--model", "local:./corpus").expect(4, "a model's folder holds config.json")


@pytest.fixture(scope="module")
def redundant():
    return load_redundant_check()


@pytest.mark.parametrize(
    ("earlier", "label", "expected"),
    [
        (
            "Checked that workspace files persist between calls",
            "Confirmed saved data survives across separate calls",
            True,
        ),
        ("Found 3 failing tests in the auth suite", "Confirmed three auth tests fail", True),
        ("Found 3 failing tests in the auth suite", "Found 5 failing tests in the auth suite", False),
        ("Updated the timeout in config/app.yaml", "Updated the timeout in config/worker.yaml", False),
        ("Confirmed the integration tests passed", "Confirmed the integration tests failed", False),
        ("Found the migration was applied", "Found the migration was not applied", False),
        ("Found numpy is installed", "Found pandas is installed", False),
        ("Found a memory leak in the parser", "Fixed the memory leak in the parser", False),
        ("Нашёл старый файл блокировки", "Удалил старый файл блокировки", False),
        ("Нашёл старый файл блокировки", "Нашёл старый файл блокировки", True),
        ("word " * 2000, "other " * 2000 + "7", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_redundant(redundant, earlier, label, expected):
    assert redundant(LabelContext(label, previous=(earlier, "Booked the meeting room for Tuesday"))) is expected


def test_redundant_is_off_until_the_corpus_asks(project, server):
    labels = "Found the API key has expired", "Confirmed the API credential is no longer valid"
    server.respond = lambda seen: labels["step 2" in seen.prompt]
    project.corpus(chain=2).sweep().expect(0)
    assert project.records[1]["flags"] == []

    project.corpus("checks: {redundant: true}\nthresholds: {redundant: 0}", chain=2)
    project.cli("rescore").expect(1, "redundant on 1 of 2 labels")
    project.sweep().expect(1, "step 2: redundant")
