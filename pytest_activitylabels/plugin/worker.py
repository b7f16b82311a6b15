"""An xdist worker's items reach the controller's sweep over a channel."""

import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pytest

from .items import CaseLayout, Chains, Endings, PlannedChain

if TYPE_CHECKING:
    from .sweep import SweepChainSource

_INPUT = "activitylabels_sweep"


def start_worker(config: pytest.Config) -> None:
    if given := config.workerinput.get(_INPUT):  # type: ignore[attr-defined]
        layout, channel = given
        Chains(config, layout).source = channel and _RemoteChainSource(channel)


def connect(node: Any, layout: list[CaseLayout], source: "SweepChainSource | None") -> None:
    """Answer this worker's calls. This runs on the controller."""
    channel = source and node.gateway.newchannel()
    node.workerinput[_INPUT] = layout, channel

    def serve(source: "SweepChainSource", channel: Any) -> None:
        with suppress(OSError, EOFError):  # The worker died, which xdist reports.
            for method, arguments in channel:
                try:
                    channel.send((getattr(source, method)(*arguments), None))
                except Exception as error:  # The worker must not be left waiting.
                    channel.send((None, repr(error)))
        source.leave()

    if source:
        threading.Thread(target=serve, args=(source, channel), name="activitylabels-worker", daemon=True).start()


class _RemoteChainSource:
    def __init__(self, channel: Any) -> None:
        self._channel = channel

    def claim_planning(self) -> Endings | None:
        endings: Endings | None = self._call("claim_planning")
        return endings

    def start(self, plan: list[PlannedChain], endings: Endings, maxfail: int) -> None:
        self._call("start", plan, endings, maxfail)

    def outcome(self, planned: PlannedChain) -> tuple[bool, str | None]:
        finished, failure = self._call("outcome", planned)
        return finished, failure

    def withdraw(self, planned: PlannedChain) -> None:
        self._call("withdraw", planned)

    def _call(self, method: str, *arguments: Any) -> Any:
        self._channel.send((method, arguments))
        result, error = self._channel.receive()
        if error:
            raise RuntimeError(f"the controller failed: {error}")
        return result
