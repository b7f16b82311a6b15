"""This event loop's clock jumps to the next timer, so that minutes of waiting take milliseconds."""

import asyncio
import selectors


class _Clock(selectors.DefaultSelector):
    now = 1000.0

    def select(self, timeout=None):
        assert timeout is not None, "every task is waiting, and no timer is set"
        self.now += timeout and timeout + 1e-9
        return []


def run_in_virtual_time(work):
    clock = _Clock()
    loop = asyncio.SelectorEventLoop(clock)
    loop.time = lambda: clock.now
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        return runner.run(work)
