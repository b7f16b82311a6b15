import json
from pathlib import Path

import pytest
from anthropic import Anthropic

client = Anthropic()


@pytest.mark.parametrize("asked", json.loads(Path("requests.json").read_bytes()))
def test_label(asked):
    messages = [{"role": "user", "content": asked["prompt"]}]
    reply = client.messages.create(model="claude-haiku-4-5", max_tokens=256, system=asked["system"], messages=messages)
    assert "Found" in reply.content[0].text
