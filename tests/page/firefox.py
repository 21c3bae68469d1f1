"""Drives the system's Firefox through WebDriver BiDi.

Playwright needs its own Firefox build, or BiDi commands that Firefox ESR lacks.
"""

import json
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from tests.live import wait_until

TIMEOUT_SECONDS = 60
WEBDRIVER_TAB_KEY = "\ue004"
# Without DNS and proxies, Firefox's background services cannot contact their servers.
PREFERENCES = """
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.connectivity-service.enabled", false);
"""


class FirefoxPage:
    """One tab, with the methods of Playwright's `Page` that `PageObject.open_view` needs.

    `errors` receives uncaught exceptions and the messages of `console.error`.
    """

    def __init__(self, connection):
        self.connection, self.command_ids = connection, count()
        self.errors, self.url = [], "about:blank"
        self.send_command("session.new", capabilities={})
        self.send_command("session.subscribe", events=["log.entryAdded"])
        self.context = self.send_command("browsingContext.create", type="tab")["context"]

    def send_command(self, method, **params):
        """Send the command `method`, record the errors logged meanwhile, and return its result."""
        command_id = next(self.command_ids)
        self.connection.send(json.dumps({"id": command_id, "method": method, "params": params}))
        while (message := json.loads(self.connection.recv(TIMEOUT_SECONDS))).get(
            "id"
        ) != command_id:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def add_init_script(self, script):
        self.send_command("script.addPreloadScript", functionDeclaration=f"() => {{{script}}}")

    def set_viewport_size(self, viewport):
        self.send_command("browsingContext.setViewport", context=self.context, viewport=viewport)

    def goto(self, url):
        self.send_command(
            "browsingContext.navigate", context=self.context, url=url, wait="complete"
        )
        self.url = url

    def evaluate(self, function):
        """Call the JavaScript `function`, and return its result, which must be JSON."""
        response = self.send_command(
            "script.evaluate",
            expression=f"JSON.stringify(({function})() ?? null)",
            target={"context": self.context},
            awaitPromise=False,
        )
        assert response["type"] == "success", response
        return json.loads(response["result"]["value"])

    def wait_for_function(self, function, polling=None):
        wait_until(lambda: self.evaluate(function), TIMEOUT_SECONDS)

    def press_tab(self):
        keys = [{"type": kind, "value": WEBDRIVER_TAB_KEY} for kind in ("keyDown", "keyUp")]
        source = {"type": "key", "id": "keyboard", "actions": keys}
        self.send_command("input.performActions", context=self.context, actions=[source])


@contextmanager
def launch_firefox(profile_directory):
    """Start a headless Firefox with the empty `profile_directory`, and yield a FirefoxPage."""
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    assert executable, "Firefox is missing. Run scripts/ensure firefox."
    options = ["--headless", "--remote-debugging-port=0", "--profile", profile_directory]
    (profile_directory / "user.js").write_text(PREFERENCES)
    server_file = profile_directory / "WebDriverBiDiServer.json"
    with subprocess.Popen([executable, *options]) as process:
        try:
            wait_until(lambda: server_file.exists() and server_file.read_text(), TIMEOUT_SECONDS)
            port = json.loads(server_file.read_text())["ws_port"]
            url = f"ws://127.0.0.1:{port}/session"
            with connect(url, proxy=None, max_size=None, ping_interval=None) as connection:
                yield FirefoxPage(connection)
        finally:
            process.terminate()
