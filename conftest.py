"""Markers for the test suite. A sweep in this clone loads this file too, so it imports nothing of the test extra."""

MARKERS = {
    "slow": "starts processes or waits on a clock; `-m 'not slow'` is the quick loop",
    "models": "downloads and runs a real model (also slow)",
    "browser": "drives a real browser (also slow)",
}


def pytest_configure(config):
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


def pytest_itemcollected(item):
    heavy = item.get_closest_marker("models") or item.get_closest_marker("browser")
    # Each command that a test runs through `project` is a process of its own.
    if heavy or "project" in getattr(item, "fixturenames", ()):
        item.add_marker("slow")
