import json
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, GenerateConfig
from inspect_ai.scorer import includes
from inspect_ai.solver import generate


@task
def labels():
    samples = [
        Sample([ChatMessageSystem(content=it["system"]), ChatMessageUser(content=it["prompt"])], target="Found")
        for it in json.loads(Path("requests.json").read_bytes())
    ]
    return Task(samples, solver=generate(), scorer=includes(), config=GenerateConfig(max_tokens=256))
