"""The page in WebKitGTK, which has Safari's engine, driven by the W3C WebDriver protocol.

Playwright can drive only its own build of WebKit, which no package registry has.
"""

import base64
import contextlib
import http.client
import json
import os
import signal
import socket
import subprocess
import time

from cooee.system import processes
from tests.support.home import wait_for_exit
from tests.support.waiting import WAIT

PROGRAMS = "WebKitWebDriver", "Xvfb"
ENTER = "\ue007"
_ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
_ROLES = {
    "alert": "[role=alert]",
    "article": "article",
    "button": "button",
    "dialog": "dialog",
    "file": "input[type=file]",
    "img": "img",
    "link": "a[href]",
    "radio": "input[type=radio]",
    "region": "section, [role=region]",
    "textbox": "textarea, input:not([type]), input[type=text]",
}
# Looks in each frame. One that takes input must also be enabled, and have stood still for a while,
# since the page ignores a button that has just moved.
_FIND = """
const [within, selector, name, text, mustRest, seconds, done] = arguments;
const nameOf = (it) => it.ariaLabel ?? it.alt ?? it.innerText;
const named = (it) => [nameOf(it), it.labels?.[0]?.innerText].some((words) => words?.trim().startsWith(name));
const fits = (it) =>
  (it.type === "file" || it.getClientRects().length) &&
  (!name || named(it)) &&
  (it.value || it.innerText || "").includes(text) &&
  !(mustRest && (it.disabled || it.ariaDisabled === "true"));
const end = performance.now() + seconds * 1000;
let last;
const look = () => {
  const found = [...(within ?? document).querySelectorAll(selector)].find(fits);
  if (found && mustRest) found.scrollIntoView({ block: "nearest" });
  const place = found && JSON.stringify(found.getBoundingClientRect());
  if (found && (!mustRest || place === last)) return done(found);
  last = place;
  if (performance.now() > end) return done(null);
  requestAnimationFrame(() => setTimeout(look, 30));
};
look();
"""
_AIM = """
window.missed = true;
arguments[0].addEventListener("click", () => (window.missed = false));
"""
_WATCH = """
window.faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => faults.push(event.violatedDirective));
"""


class _Covered(Exception):
    pass


class Browser:
    def __init__(self, port, size):
        self._port, self._session = port, ""
        wanted = {"timeouts": {"script": 2000 * WAIT}}
        self._session = "/" + self._post("", capabilities={"alwaysMatch": wanted})["sessionId"]
        self._post("/window/rect", width=size[0], height=size[1])

    def _request(self, verb, path, body=None):
        with contextlib.closing(
            http.client.HTTPConnection("127.0.0.1", self._port, timeout=2 * WAIT)
        ) as link:
            link.request(verb, f"/session{self._session}{path}", body)
            value = json.load(reply := link.getresponse())["value"]
        if reply.status != 200 and value["error"] == "element click intercepted":
            raise _Covered
        assert reply.status == 200, (path, value)
        return value

    def _post(self, path, **fields):
        return self._request("POST", path, json.dumps(fields))

    def run(self, script, *arguments):
        return self._post("/execute/sync", script=script, args=arguments)

    def open(self, url):
        self._post("/url", url=url)
        self.run(_WATCH)

    def reload(self):
        self.check_faults()
        self._post("/refresh")
        self.run(_WATCH)

    def check_faults(self):
        assert self.run("return faults") == []

    def find(self, role, name="", text="", within=None, must_rest=False):
        """By the beginning of its name, and by words that it holds."""
        arguments = within, _ROLES[role], name, text, must_rest, WAIT
        found = self._post("/execute/async", script=_FIND, args=arguments)
        assert found, (
            f"no {role} {name!r} {text!r} in\n{self.run('return document.body.innerText')}"
        )
        return found

    def click(self, role, name, within=None):
        """Again if it has moved meanwhile, so that the click never reached it."""
        deadline = time.monotonic() + WAIT
        while time.monotonic() < deadline:
            self.run(_AIM, element := self.find(role, name, within=within, must_rest=True))
            with contextlib.suppress(_Covered):
                self._post(f"/element/{element[_ELEMENT]}/click")
            if not self.run("return window.missed"):
                return
        raise AssertionError(f"the {role} {name!r} takes no click")

    def type(self, element, keys):
        self._post(f"/element/{element[_ELEMENT]}/value", text=keys)

    def screenshot(self):
        return base64.b64decode(self._request("GET", "/screenshot"))


@contextlib.contextmanager
def _running(argv, **options):
    child = subprocess.Popen(argv, stdin=subprocess.DEVNULL, **options)
    try:
        yield child
    finally:
        family = processes.descendants(child.pid)
        for process in family:
            processes.send(process, signal.SIGKILL)
        child.terminate()
        child.communicate()
        for process in family:
            wait_for_exit(process)


def _wait_for_port(driver, port):
    """The driver gives no sign that it listens."""
    deadline = time.monotonic() + WAIT
    while True:
        with socket.socket() as probe:
            if not probe.connect_ex(("127.0.0.1", port)):
                return
        assert driver.poll() is None and time.monotonic() < deadline, "the driver did not start"
        time.sleep(0.02)


@contextlib.contextmanager
def launch(home, size, **more):
    """`more` is for its environment."""
    env = {"HOME": str(home), "XDG_RUNTIME_DIR": str(home), "PATH": os.environ["PATH"]}
    env |= {"LANG": "C.UTF-8", "NO_AT_BRIDGE": "1", "GSETTINGS_BACKEND": "memory", **more}
    env["WEBKIT_DISABLE_COMPOSITING_MODE"] = "1"  # with no GPU, that would be done in software
    # Or it would start a bus of its own, and wait for services that are not there.
    env |= dict.fromkeys(("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"), "disabled:")
    screen = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x1000x24"]
    with _running(screen, env=env, stdout=subprocess.PIPE) as server:
        env["DISPLAY"] = f":{int(server.stdout.readline())}"
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        with _running(["WebKitWebDriver", "--host=127.0.0.1", f"--port={port}"], env=env) as driver:
            _wait_for_port(driver, port)
            yield Browser(port, size)
