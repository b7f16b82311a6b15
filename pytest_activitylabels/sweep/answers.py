"""Answers that are already paid for, found by what was asked."""

import hashlib
import json
from collections.abc import Iterable

from ..models.protocol import Request
from ..records.record import ChainKey, Record


def request_hash(model: str, request: Request) -> str:
    """The sample number is part of it: three samples are three draws."""
    identity = [model, request.system, request.examples, request.prompt]
    settings = [request.max_tokens, sorted(request.sampling.items()), request.sample]
    return hashlib.sha256(json.dumps(identity + settings).encode()).hexdigest()[:32]


class StoredAnswers:
    def __init__(self, resumed: Iterable[Record] = (), reusable: Iterable[Record] = ()) -> None:
        """A resumed answer serves only its own step; a reusable one serves any identical request."""
        reusable = [record for record in reusable if record.label is not None]
        self._anywhere = {record.request_hash: record for record in reversed(reusable)}
        self._in_place = {(it.chain, it.step_id, it.request_hash): it for it in (*reusable, *resumed)}

    def find(self, chain: ChainKey, step_id: str, asked: str) -> Record | None:
        return self._in_place.get((chain, step_id, asked)) or self._anywhere.get(asked)
