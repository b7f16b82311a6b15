"""Tests drive Chromium through Playwright. It cannot drive Debian's Firefox, so that goes through Marionette."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

from .project import needs_program

_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]

_FIREFOX_PREFERENCES = {
    "marionette.port": 0,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    # No name is looked up, and nothing is fetched in the background.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
}


def launch(playwright):
    return playwright.chromium.launch(executable_path=needs_program("chromium"), args=_OFFLINE)


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def visit(chromium):
    """Open a file in a new profile, or in that of the tab `beside`. Any script error or request fails the test."""
    contexts, faults = [], []

    def visit(path, beside=None, script="", **settings):
        contexts.append(beside.context if beside else chromium.new_context(**settings))
        page, url = contexts[-1].new_page(), path.as_uri()
        page.add_init_script(script)
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        page.goto(url)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


class Marionette:
    """This is a client of Firefox's protocol, in which each message is its length, a colon and then JSON."""

    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.send("WebDriver:NewSession")

    def send(self, command, **parameters):
        message = json.dumps([0, 1, command, parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result.get("value", result) if isinstance(result, dict) else result

    def on(self, selector, command, **parameters):
        (element,) = self.send("WebDriver:FindElement", using="css selector", value=selector).values()
        return self.send(f"WebDriver:{command}", id=element, **parameters)

    def _receive(self):
        size = b""
        while (byte := self._stream.read(1)).isdigit():
            size += byte
        return json.loads(self._stream.read(int(size)))


@contextmanager
def firefox(profile, downloads):
    profile.mkdir(exist_ok=True)
    preferences = _FIREFOX_PREFERENCES | {"browser.download.dir": str(downloads)}
    (profile / "user.js").write_text(
        "".join(f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items())
    )
    command = [needs_program("firefox-esr"), "--headless", "--offline", "--marionette", "--no-remote"]
    port = profile / "MarionetteActivePort"
    port.unlink(missing_ok=True)
    process = subprocess.Popen([*command, "--profile", profile], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        address = "127.0.0.1", int(wait_until(lambda: port.exists() and port.read_text()))
        with socket.create_connection(address, timeout=120) as connection, connection.makefile("rwb") as stream:
            browser = Marionette(stream)
            yield browser
            browser.send("Marionette:Quit")
        process.wait(120)
    finally:
        process.kill()
        process.wait()
