import json
import sys
from pathlib import Path

from anthropic import AsyncAnthropic
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Contains

client = AsyncAnthropic()


async def label(request):
    messages = [{"role": "user", "content": request["prompt"]}]
    reply = await client.messages.create(
        model="claude-haiku-4-5", max_tokens=256, system=request["system"], messages=messages
    )
    return reply.content[0].text


cases = [Case(inputs=request) for request in json.loads(Path("requests.json").read_bytes())]
dataset = Dataset(name="labels", cases=cases, evaluators=[Contains("Found")])
report = dataset.evaluate_sync(label, max_concurrency=int(sys.argv[1]) if sys.argv[1:] else None)
sys.exit(bool(report.failures))
