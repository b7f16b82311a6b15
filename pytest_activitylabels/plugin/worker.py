"""The line between an xdist worker's items and the controller's sweep."""

import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pytest

from .chains import CaseLayout, Chains, Sweep

if TYPE_CHECKING:
    from ..sweep.live import PlannedChain

_INPUT = "activitylabels_sweep"


def start_worker(config: pytest.Config) -> None:
    if given := config.workerinput.get(_INPUT):  # type: ignore[attr-defined]
        layout, channel = given
        Chains(config, layout, _ControllerSweep(channel))


def connect(node: Any, layout: list[CaseLayout], sweep: Sweep | None, ready: threading.Event) -> None:
    """On the controller: answer this worker's calls, once the model is ready."""
    channel = node.gateway.newchannel()
    node.workerinput[_INPUT] = layout, channel

    def serve() -> None:
        with suppress(OSError, EOFError):  # The worker died, which xdist reports.
            for method, arguments in channel:
                ready.wait()
                try:
                    channel.send((getattr(sweep, method)(*arguments), None))
                except Exception as error:  # The worker must not be left waiting.
                    channel.send((None, repr(error)))

    threading.Thread(target=serve, name=f"activitylabels-{node.gateway.id}", daemon=True).start()


class _ControllerSweep:
    def __init__(self, channel: Any) -> None:
        self._channel = channel
        self._unread = 0

    def start(self, plan: "list[PlannedChain]", maxfail: int) -> None:
        self._call("start", plan, maxfail)

    def outcome(self, planned: "PlannedChain") -> tuple[bool, str | None]:
        finished, failure = self._call("outcome", planned)
        return finished, failure

    def _call(self, method: str, *arguments: Any) -> Any:
        self._channel.send((method, arguments))
        self._unread += 1
        # A wait that was cut short, as by pytest-timeout, leaves a late reply that is not this call's.
        while self._unread:
            result, error = self._channel.receive()
            self._unread -= 1
        if error:
            raise RuntimeError(f"the controller failed: {error}")
        return result
