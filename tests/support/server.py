"""A loopback server stands in for the Messages and Chat Completions APIs. Its labels are scripted, not a model's."""

import asyncio
import hashlib
import json
import re
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict
    number: int
    in_flight: int
    at: float = field(default_factory=time.monotonic)

    @property
    def prompt(self):
        return _text(self.body["messages"][-1]["content"])

    @property
    def system(self):
        return _text(self.body.get("system") or self.body["messages"][0]["content"])


@dataclass
class Answer:
    text: str = ""
    status: int = 200
    delay: float = 0
    headers: dict = field(default_factory=dict)
    fields: dict = field(default_factory=dict)
    """These replace the fields of the JSON body."""
    raw: bytes | None = None
    reset: bool = False


HANG = Answer(delay=3600)


def _text(content):
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content)


def clean_label(seen):
    """Write a label that raises no flag. It holds its step's longest words, and differs from prompt to prompt."""
    digest = hashlib.sha256(seen.prompt.encode()).digest()
    nonsense = ("".join(chr(97 + byte % 26) for byte in digest[at : at + 6]) for at in (0, 6, 12, 18))
    step = seen.prompt.partition("\n\n")[2] if seen.prompt.startswith("Previous headers") else seen.prompt
    shown = re.findall(r"(?<![\w-])(?!anything|assistant|excerpts|message)[a-z]{6,}(?![\w(\"-])", step)
    return " ".join(["Found", *sorted(shown, key=len)[-2:], *nonsense][:5])


class Server:
    """`respond` takes a Seen, and gives a label, an Answer, or None for a clean label."""

    def __init__(self, respond=lambda seen: None, *, delay=0, remember=True):
        self.respond, self.delay = respond, delay
        self.seen = []
        self.count = self.in_flight = self.most_in_flight = 0
        self._remember = remember
        self._listening = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._main()), daemon=True)

    def __enter__(self):
        self._thread.start()
        self._listening.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    @property
    def environment(self):
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "sk-ant-loopback-0123456789abcdef",
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "sk-loopback-fedcba9876543210",
        }

    def wait_for(self, requests):
        deadline = time.monotonic() + 120
        while self.count < requests:
            assert time.monotonic() < deadline, f"only {self.count} of {requests} requests came"
            time.sleep(0.01)

    async def _main(self):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        listener = await asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=2048)
        self.url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        self._listening.set()
        await self._stop.wait()
        listener.close()

    async def _serve(self, reader, writer):
        try:
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
                body = json.loads(await reader.readexactly(int(headers["content-length"])))
                self.count += 1
                self.in_flight += 1
                self.most_in_flight = max(self.most_in_flight, self.in_flight)
                seen = Seen(first.split()[1], headers, body, self.count, self.in_flight)
                if self._remember:
                    self.seen.append(seen)
                answer = self.respond(seen)
                if not isinstance(answer, Answer):
                    answer = Answer(clean_label(seen) if answer is None else answer, delay=self.delay)
                await asyncio.sleep(answer.delay)
                self.in_flight -= 1
                if answer.reset:
                    return
                writer.write(_response(seen, answer))
        except (asyncio.IncompleteReadError, asyncio.CancelledError, ConnectionError):
            pass
        finally:
            writer.transport.abort()


def _response(seen, answer):
    model = f"{seen.body.get('model', 'cloud')}-loopback"
    if answer.status != 200:
        body = {"type": "error", "error": {"type": "api_error", "message": answer.text}}
    elif "chat/completions" in seen.path:
        choice = {"message": {"role": "assistant", "content": answer.text}, "finish_reason": "stop"}
        body = {"model": model, "choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}
    else:
        body = {
            "id": f"msg_{seen.number}",
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [{"type": "text", "text": answer.text}],
            "stop_reason": "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": 100, "output_tokens": 10},
        }
    content = json.dumps(body | answer.fields).encode() if answer.raw is None else answer.raw
    headers = {"content-type": "application/json", "content-length": len(content), **answer.headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {answer.status} Scripted\r\n{head}\r\n".encode() + content


class Bucket:
    """A bucket keeps a limit as hosted APIs do: it holds `size`, and refills over `seconds`."""

    def __init__(self, size, seconds):
        self.size, self.rate = size, size / seconds
        self.level, self._at = float(size), None

    def wait_for(self, amount, now):
        self.level = min(self.size, self.level + (now - (now if self._at is None else self._at)) * self.rate)
        self._at = now
        return max(amount - self.level, 0) / self.rate

    def headers(self, unit):
        full_at = datetime.now(UTC) + timedelta(seconds=(self.size - self.level) / self.rate)
        values = {"limit": self.size, "remaining": int(self.level), "reset": full_at.isoformat()}
        return {f"anthropic-ratelimit-{unit}-{part}": value for part, value in values.items()}


class RateLimit:
    """This allows `requests` in `seconds`. Unless `silent`, each response says how many are left."""

    def __init__(self, requests, seconds, delay=0, silent=False):
        self._bucket, self._delay, self._silent = Bucket(requests, seconds), delay, silent
        self.refused = 0

    def __call__(self, seen):
        if wait := self._bucket.wait_for(1, seen.at):
            self.refused += 1
            answer = Answer("rate limited", 429, headers={"retry-after": f"{wait:.3f}"})
        else:
            self._bucket.level -= 1
            answer = Answer(clean_label(seen), delay=self._delay)
        answer.headers |= {} if self._silent else self._bucket.headers("requests")
        return answer
