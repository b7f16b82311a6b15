"""Real models, downloaded on first use."""

import asyncio

import pytest

from pytest_activitylabels import ModelUnavailable, Request, RequestFailed
from pytest_activitylabels.models.local import LocalModel
from pytest_activitylabels.models.local.chat import Chat
from pytest_activitylabels.models.local.store import find_model

pytestmark = pytest.mark.models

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


def test_a_call_with_no_system_prompt_gets_no_empty_one():
    (reply,) = answers(Request("", "What is the capital of France?", max_tokens=16, sampling={"temperature": 0}))
    chat = Chat(find_model(SMALL).folder)
    assert "Paris" in reply.text
    assert "system\n<|im_end|>" not in chat.decode(chat.encode(Request("", "Hi"))[0])


def test_a_prompt_past_the_context_is_an_error():
    with pytest.raises(RequestFailed, match="has room for"):
        answers(Request("Hi.", "word " * 9000))


def test_text_blocks_are_read_and_what_cannot_be_honoured_is_refused():
    def asking(block):
        return Request("Hi.", "Name a colour.", max_tokens=4, conversation=({"role": "user", "content": [block]},))

    text = asking({"type": "text", "text": "Name a colour."})
    plain, in_blocks = answers(Request("Hi.", "Name a colour.", max_tokens=4), text)
    assert plain == in_blocks
    with pytest.raises(RequestFailed, match="reads only text, and a message holds `image`"):
        answers(asking({"type": "image"}))
    with pytest.raises(ModelUnavailable, match=r"cannot honour a variant's `request` \(stop_sequences\)"):
        answers(Request("Hi.", "Go.", extra={"stop_sequences": ["END"]}))


def test_a_folder_that_is_no_model_is_a_usage_error(project):
    project.corpus().sweep("--model", "local:./corpus").expect(4, "a model's folder holds config.json")
