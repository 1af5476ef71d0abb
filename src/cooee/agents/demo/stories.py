"""What each scripted agent does with its first prompt."""

from collections.abc import Callable
from typing import Protocol

from cooee.agents.demo import shop


class Stage(Protocol):
    last_answer: str

    def tool(self, text: str, seconds: float) -> None: ...

    def write(self, files: dict[str, str]) -> None: ...

    def ask(
        self, kind: str, text: str, options: list[str], detail: str = "", form: str = "text"
    ) -> str: ...


_FIX = """\
@@ -41,5 +41,6 @@
 def test_login_redirects(browser):
     browser.submit("#login")
-    time.sleep(0.5)
-    assert browser.path == "/account"
+    browser.wait_for_path("/account")
+    assert browser.text("h1") == "Your account"\
"""
_PERMISSION = ["Allow once", "Deny"]


def flaky_test(stage: Stage) -> str:
    stage.tool("Read tests/test_login.py", 0.4)
    if (
        stage.ask("permission", "Edit tests/test_login.py?", _PERMISSION, _FIX, "diff")
        != "Allow once"
    ):
        return "I left the test as it is."
    command = "pytest tests/test_login.py --count 50"
    if (
        stage.ask("permission", "Run this command?", _PERMISSION, command, "command")
        != "Allow once"
    ):
        return "The test now waits for the redirect. I have **not** run it."
    stage.tool(f"Bash {command}", 6)
    return "The test slept and hoped. It now waits for the redirect: **50 of 50** runs pass."


def rate_limits(stage: Stage) -> str:
    stage.tool("Read api/routes.py", 1.0)
    store = stage.ask(
        "question", "Where should the counters live?", ["Redis", "Postgres", "In memory"]
    )
    stage.tool("Write api/limits.py", 4)
    stage.write(shop.with_rate_limits(store))
    stage.tool("Bash pytest tests/api", 8)
    return f"Each API key now gets **100 requests a minute**. The counters: {store}."


def address_notes(stage: Stage) -> str:
    stage.tool("Edit api/limits.py", 2)
    stage.write(shop.with_the_note_addressed(stage.last_answer))
    return "The limit now comes from the settings. A real agent would have read your notes."


def release_notes(stage: Stage) -> str:
    stage.tool("Bash git log v2.3.0..HEAD", 1.6)
    return (
        "The notes for **2.4** are in `CHANGELOG.md`:\n\n"
        "- Exports can be resumed\n- Search ignores accents\n- Python 3.9 is dropped\n\n"
        "[outward] Should I open the pull request? It would notify three reviewers."
    )


# The session's name, its first prompt, and its story.
STORIES: dict[str, tuple[str, Callable[[Stage], str]]] = {
    "flaky login test": ("Fix the flaky login test", flaky_test),
    "rate limits": ("Add rate limits to the public API", rate_limits),
    "release notes": ("Write the release notes for 2.4", release_notes),
}
