"""The local model is a small chat model that runs in this process, on the CPU."""

import asyncio
from importlib.util import find_spec

from ...support.errors import missing_extra
from ...support.text import listed
from ..protocol import ModelUnavailable, Reply, Request, RequestFailed

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
LIBRARIES = ("huggingface_hub", "ml_dtypes", "onnx", "onnxruntime", "safetensors", "tokenizers")


class LocalModel:
    concurrency = 8
    """More requests at once would add little speed, and lengthen the wait for the requests in flight after Ctrl-C."""

    def __init__(self, name: str | None = None, *, reusable_tokens: int = 4096) -> None:
        """Load a Hugging Face id or a folder. The first use waits for a download and a conversion.

        The model keeps `reusable_tokens` of recent prompts, so as not to read them again.
        """
        if not all(map(find_spec, LIBRARIES)):
            raise missing_extra("the local model", "local")
        from .chat import Chat
        from .engine import Batcher, Decoder
        from .settings import Architecture, GenerationSettings, read_settings
        from .store import converted_graph, find_model

        source = find_model(name or DEFAULT_MODEL)
        self._id = f"{source.name}@{source.revision}"
        # The small files are checked first, so that an unusable model's weights are never downloaded.
        architecture = read_settings(Architecture, source.folder / "config.json")
        generation = read_settings(GenerationSettings, source.folder / "generation_config.json", optional=True)
        self._chat = Chat(source.folder)
        self._context = architecture.max_position_embeddings
        self._recommended_sampling = generation.sampling
        self._end_tokens = frozenset([*architecture.eos_token_id, *generation.eos_token_id, *self._chat.end_tokens])

        decoder = Decoder(converted_graph(source, architecture), architecture, self.concurrency)
        self._batcher = Batcher(decoder, reusable_tokens)

    async def complete(self, request: Request) -> Reply:
        from .engine import Job, Sampler

        if request.extra:
            raise ModelUnavailable(
                f"the local model cannot honour a variant's `request` ({listed(request.extra)}): remove it, "
                "or serve the model with llama-server, Ollama or vLLM and use --model openai:ID"
            )
        prompt, shared = await asyncio.to_thread(self._chat.encode, request)
        if len(prompt) >= self._context:
            raise RequestFailed(
                f"the prompt has {len(prompt):,} tokens, and {self._id} has room for "
                f"{self._context:,} with the reply: shorten the step or the instruction"
            )
        job = Job(
            prompt=prompt,
            shared=shared,
            max_tokens=min(request.max_tokens, self._context - len(prompt)),
            end_tokens=self._end_tokens,
            choose=Sampler(request, self._recommended_sampling).choose,
        )
        tokens = await asyncio.wrap_future(self._batcher.submit(job))
        ended = tokens[-1] in self._end_tokens
        # Reuse is not reported as cache reads: it depends on the order of requests, and a record must not.
        return Reply(
            text=self._chat.decode(tokens[:-1] if ended else tokens),
            input_tokens=len(prompt),
            output_tokens=len(tokens),
            stop_reason="end" if ended else "truncated",
            model=self._id,
        )

    async def aclose(self) -> None:
        await asyncio.to_thread(self._batcher.close)
