"""A card says what happened, and offers only what can work."""

import ast
import re
from pathlib import Path

from playwright.sync_api import expect

import cooee as package
from cooee.core.model import Ask, Question
from cooee.daemon.state import show
from tests.real.browser import answer_of, ask, button, card
from tests.support.model import call, say
from tests.support.phone import Phone

pytest_plugins = ["tests.real.browser"]

PERMISSION = """
from cooee.agents.demo.program import Stage
Stage(0).ask("permission", "Remove it?", ["Allow once", "Deny"], "rm precious.txt", "command")
input()
"""


def test_a_late_answer_says_who_won_and_keeps_what_was_typed(cooee, web):
    cooee.python(PERMISSION, agent="demo")
    [permission] = cooee.open_asks()
    scripts = [ask(cooee, question, "Go", "Stop") for question in ("Cut off?", "Typing?")]
    ids = {each["question"]: each["id"] for each in cooee.client.asks()}
    other, page, held = Phone(cooee), web.open(), []
    web.requests_may_fail = True

    def hold_answers(route):
        is_answer = route.request.post_data_json["method"] == "ask/answer"
        held.append(route) if is_answer else route.continue_()

    def take_held():
        return cooee.until(lambda: (page.title(), held and held.pop())[1])

    page.route("**/api", hold_answers)
    removal = card(page, "Remove it?")
    button(removal, "Deny with a reason…").click()
    removal.get_by_role("textbox").fill("keep it")
    button(removal, "Allow once").click()
    expect(removal.get_by_role("alert")).to_contain_text("A reason can go only with “Deny”")
    removal.get_by_role("textbox").fill("")
    button(removal, "Deny").first.click()
    late = take_held()
    other.call("ask/answer", ask=permission["id"], choices=[1], via="web")
    # Both before its own refusal has come, and after.
    for step in (lambda: None, late.continue_):
        step()
        expect(removal.locator(".fold")).to_contain_text(
            "Too late for “Deny”. Answered on another device (iPhone): Allow once"
        )
        expect(removal.locator("[data-icon=done]")).to_have_count(0)

    # An answer that got no reply, while the wire is down too.
    button(cut := card(page, "Cut off?"), "Stop").click()
    lost = take_held()
    cooee("web", "stop")
    lost.abort()
    expect(cut.get_by_role("alert")).to_contain_text("cannot be reached")
    cooee("web", "start")
    expect(cut.get_by_role("alert")).to_have_text("That did not get through. Try again.")
    cooee("answer", ids["Cut off?"], "Go")
    expect(cut).to_contain_text("Too late for “Stop”. Answered from the command line: Go")

    button(typing := card(page, "Typing?"), "Answer in your own words…").click()
    typing.get_by_role("textbox").fill("a long thought")
    other.call("ask/answer", ask=ids["Typing?"], text="Go", via="web")
    expect(typing).to_contain_text("on another device (iPhone): GoNot sent: a long thought")
    assert [answer_of(each) for each in scripts] == ["Go", "Go"]
    page.unroute_all(behavior="ignoreErrors")


def test_a_trust_screen_and_an_edit_that_drops_a_newline(cooee, claude, model, web):
    (notes := cooee.project / "notes.txt").write_text("one\n")
    edit = {"file_path": str(notes), "old_string": "one\n", "new_string": "one"}
    model.on("trim", call("Read", file_path=str(notes)), call("Edit", **edit), say("Done."))
    claude.trust(False)
    session, page = claude.start("trim"), web.open()
    expect(trust := page.get_by_role("article").first).to_contain_text("Open its screen")
    terminal = cooee.terminal("attach", session)
    terminal.shows("❯ No, exit")
    terminal.type("\x1b[B")
    claude.choose(terminal, "❯ Yes", "\r")
    expect(trust).to_contain_text("Settled at the terminal")
    expect(page.locator(".diff")).to_contain_text("No newline at end of file")


def test_a_plan_shows_that_its_table_goes_on_past_the_edge(cooee, web):
    plan = "\n".join(["| a_column " * 12 + "|", "|---" * 12 + "|", "| x " * 12 + "|"])
    cooee.python(
        PERMISSION.replace('"rm precious.txt", "command"', f"{plan!r}, 'markdown'"), agent="demo"
    )
    expect(web.open().locator(".plan .more.right")).to_be_visible()


def test_pis_select_offers_only_its_options(pi, model, web):
    model.on("pick", pi.question("Which?", ["Red", "Blue"]), say("Done."))
    pi.start("pick")
    select = card(web.open(), "Which?")
    expect(select.get_by_role("button")).to_have_text(["Red", "Blue"])
    button(select, "Blue").click()
    expect(select).to_contain_text("Answered: Blue")


def advice_with_flags():
    """From the source, each message of the form "what; advice" that names a flag."""
    for folder in ("agents", "core", "daemon"):
        for path in (Path(package.__file__).parent / folder).rglob("*.py"):
            if "--" not in (source := path.read_text()):
                continue
            for node in ast.walk(ast.parse(source)):
                text = node.value if isinstance(node, ast.Constant) else ""
                if isinstance(text, str) and re.fullmatch(
                    r"[^\n]*; [^;\n]*(?<![\w-])--[a-z].*", text
                ):
                    yield text


def test_no_message_on_the_page_advises_a_flag(web):
    # The page never answers a form with bare text, and no docstring is shown.
    messages = [each for each in advice_with_flags() if "--answers" not in each and each[-1] != "."]
    assert len(messages) > 5
    kept = "ask 1 was already answered by cli: 'a; rm --force'"
    *shown, quoted, mixed = web.open().evaluate(
        "async (all) => all.map((await import('./ui/text.js')).reason)",
        [*messages, kept, "it is a command; add --raw, or begin with another word"],
    )
    assert [each for each in shown if "--" in each] == []
    assert (quoted[1:], mixed) == (kept[1:], "It is a command; begin with another word")


def test_a_permission_that_has_moved_to_the_terminal_offers_only_what_can_work(cooee, web):
    question = Question("Run it?", ["Once", "For good", "Deny"], only_options=True)
    moved = show.ask(Ask(kind="permission", source="hook", questions=[question]), "it", 0)
    (page := web.open()).evaluate(
        """async (ask) => {
          const answering = new (await import("./inbox/answering.js")).Answering(ask, {});
          answering.draw(ask, false);
          document.body.prepend(answering.element);
        }""",
        moved,
    )
    expect(page.get_by_role("group", name="Options").get_by_role("button")).to_have_text(
        ["Once", "Deny"]
    )
