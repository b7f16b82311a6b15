"""Default sweeps against services that are slow, limited or down: python -m benchmarks.faults

The runs mostly wait, so they all go at once. The slowest takes seven minutes.
"""

import json
import math
from concurrent.futures import ThreadPoolExecutor

from tests.support.server import Answer, Bucket, RateLimit, Server, clean_label

from .common import SWEEP, measure, print_machine, row, table
from .workload import NINE_VARIANTS, scratch_project

THREE_VARIANTS = [*SWEEP, "--variants", "baseline,format-last,ordered"]
EVERY_VARIANT = [*SWEEP, "--samples", 3]


class OneAtATime:
    def __init__(self, seconds):
        self._seconds, self._free_at = seconds, 0

    def __call__(self, seen):
        self._free_at = max(self._free_at, seen.at) + self._seconds
        return Answer(clean_label(seen), delay=self._free_at - seen.at)


class TokenLimit:
    def __init__(self, tokens_a_minute):
        self._bucket = Bucket(tokens_a_minute, seconds=60)

    def __call__(self, seen):
        tokens = len(seen.system + seen.prompt) // 3
        if wait := self._bucket.wait_for(tokens, seen.at):
            answer = Answer("rate limited", 429, headers={"retry-after": math.ceil(wait)})
        else:
            self._bucket.level -= tokens
            usage = {"input_tokens": tokens, "output_tokens": 10}
            answer = Answer(clean_label(seen), delay=1, fields={"usage": usage})
        answer.headers |= self._bucket.headers("input-tokens")
        return answer


class Outage:
    def __init__(self, after_requests, seconds):
        self._after, self._seconds, self._since = after_requests, seconds, None

    def __call__(self, seen):
        if seen.number > self._after:
            self._since = self._since or seen.at
            return Answer("unavailable", 503) if seen.at - self._since < self._seconds else None
        return None


SERVICES = {
    "One request at a time, 5 s each": (OneAtATime(5), THREE_VARIANTS),
    "The same, as `openai:ID`": (OneAtATime(5), [*THREE_VARIANTS, "--model", "openai:llama"]),
    "50 requests a minute, stated in headers": (RateLimit(50, 60, delay=1), NINE_VARIANTS),
    "The same, with only `retry-after`": (RateLimit(50, 60, delay=1, silent=True), NINE_VARIANTS),
    "20,000 input tokens a minute, stated in headers": (TokenLimit(20_000), NINE_VARIANTS),
    "503 for 10 s, after 100 requests": (Outage(100, seconds=10), EVERY_VARIANT),
    "529 throughout": (lambda seen: Answer("overloaded", 529), EVERY_VARIANT),
    "A spend limit": (lambda seen: Answer("You have reached your specified API usage limits.", 400), EVERY_VARIANT),
}


def _sweep(respond, command):
    with scratch_project() as folder, Server(respond, delay=1, remember=False) as server:
        usage = measure(command, folder, server.environment, exit_codes=(0, 1))
        (stored,) = folder.glob("results/*.json")
        records = json.loads(stored.read_bytes())["records"]
    errors = sum("error" in record for record in records)
    return len(records) - errors, errors, server.count, f"{usage.seconds:.0f}"


if __name__ == "__main__":
    print_machine()
    table("service", "labels", "errors", "requests", "seconds")
    with ThreadPoolExecutor(len(SERVICES)) as pool:
        for name, outcome in zip(SERVICES, pool.map(lambda it: _sweep(*it), SERVICES.values()), strict=True):
            row(name, *outcome)
