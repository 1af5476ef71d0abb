"""The service worker's notifications. No push service is reached: Chromium is handed the message."""

import json

import pytest
from playwright.sync_api import expect

from tests.real.browser import answer_of, ask, button, card

pytest_plugins = ["tests.real.browser"]
pytestmark = pytest.mark.notifications

# Listing notifications while one is on its way can make Chromium drop it, so each is waited for.
WATCH = """() => {
  const show = registration.showNotification.bind(registration);
  self.arrived = [];
  registration.showNotification = (title, options) => show(title, options).then(() => arrived.push(title));
}"""
SHOWN = """async (title) => {
  for (let tries = 0; tries < 1500 && !arrived.includes(title); tries++)
    await new Promise((resolve) => setTimeout(resolve, 20));
  arrived.length = 0;
  const shown = (await registration.getNotifications()).find((each) => each.title === title);
  return { body: shown.body, actions: shown.actions.map((each) => each.title) };
}"""
# No tool can press a real notification, and a made-up event may not call waitUntil.
TAP = """async (action) => {
  const [notification] = await registration.getNotifications();
  const event = new NotificationEvent("notificationclick", { notification, action });
  await new Promise((resolve) => dispatchEvent(Object.assign(event, { waitUntil: resolve })));
}"""
SUBSCRIPTION_CHANGES = """() => new Promise((resolve) =>
  dispatchEvent(Object.assign(new ExtendableEvent("pushsubscriptionchange"), { waitUntil: resolve })))"""
# Subscribing needs the browser maker's push service.
PUSH_SERVICE = """
let held = null;
PushManager.prototype.getSubscription = async () => held;
PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
  self.serverKeyBytes = applicationServerKey.length;
  held = { ...GIVEN, toJSON: () => GIVEN, unsubscribe: async () => { held = null; } };
  return held;
};
"""


class Worker:
    def __init__(self, page):
        self._page, self._tools = page, page.context.new_cdp_session(page)
        self._origin = page.evaluate("navigator.serviceWorker.ready.then(() => location.origin)")
        [self._worker] = page.context.service_workers or [
            page.context.wait_for_event("serviceworker")
        ]
        self._tools.send("ServiceWorker.enable")
        self.evaluate = self._worker.evaluate
        self.evaluate(WATCH)

    def push(self, title, **alert):
        data = json.dumps({"title": title, "body": "Ship it?", "tag": "t", "waiting": 1, **alert})
        # The first registration of a fresh profile has this id.
        message = {"origin": self._origin, "registrationId": "0", "data": data}
        self._tools.send("ServiceWorker.deliverPushMessage", message)
        return self.shown(title)

    def shown(self, title):
        return self._worker.evaluate(SHOWN, title)

    def titles(self):
        return self._worker.evaluate(
            "registration.getNotifications().then((all) => all.map((each) => each.title))"
        )

    def tap(self, action=""):
        self._worker.evaluate(TAP, action)


@pytest.fixture
def page(web):
    return web.open(permissions=["notifications"])


def test_a_tap_opens_that_ask_or_says_how_it_was_settled(cooee, page):
    for number in range(7):
        ask(cooee, f"Question {number}?", "Go")
    wanted, worker = cooee.client.asks()[-1], Worker(page)
    expect(card(page, "Question 6?")).not_to_be_in_viewport()
    worker.push("A script asks", url=f"#ask={wanted['id']}")
    worker.tap()
    expect(page.locator(".wanted")).to_contain_text("Question 6?")
    expect(page.locator(".wanted")).to_be_in_viewport(ratio=1)

    cooee("answer", wanted["id"], "Later")
    (later := page.context.new_page()).goto(f"{page.url}#ask={wanted['id']}")
    expect(later.locator(".wanted")).to_contain_text("Answered from the command line: Later")


def test_a_button_posts_its_token_and_only_trouble_is_followed_up(web, page):
    worker, web.requests_may_fail, posted = Worker(page), True, []
    actions = [{"title": "Ship", "token": "one"}, {"title": "Wait", "token": "two"}]
    assert worker.push("Asks", actions=actions) == {"body": "Ship it?", "actions": ["Ship", "Wait"]}
    worker.tap("0")
    refusal = worker.shown("Not sent: Ship")  # the daemon never gave that token
    assert refusal["body"] and not refusal["actions"]

    def act(route):
        posted.append((route.request.post_data_json, route.request.headers.get("authorization")))
        route.fulfill(json={"state": "answered" if posted[1:] else "unconfirmed", "answer": "Wait"})

    page.context.route("**/act", act)
    for follow_up in (["Sent, not confirmed: Wait"], []):
        worker.push("Asks", actions=actions)
        worker.tap("1")
        assert worker.titles() == follow_up
    assert posted == [({"token": "two"}, None)] * 2


def test_from_the_switch_to_an_answer_by_a_notifications_button(cooee, inbox, page):
    worker = Worker(page)
    page.evaluate(f"(GIVEN) => {{ {PUSH_SERVICE} }}", inbox.subscription)
    button(page, "Notify me").click()
    switch = page.get_by_role("switch", name="Notifications")

    def turn(wanted):
        switch.set_checked(wanted)
        expect(switch).to_be_enabled()
        assert [each["subscribed"] for each in cooee.json("web", "devices")] == [wanted]

    turn(True)
    assert page.evaluate("serverKeyBytes") == 65
    script = ask(cooee, "Ship it?", "Ship", "Wait")
    assert worker.push(**inbox.take())["actions"] == ["Ship", "Wait"]
    worker.tap("1")
    assert (answer_of(script), worker.titles()) == ("Wait", [])
    turn(False)
    button(page, "Close").click()
    expect(card(page, "Ship it?")).to_contain_text("Answered from a notification: Wait")


def test_a_subscription_that_ends_is_renewed_or_else_the_switch_goes_off(cooee, inbox, page):
    worker, given = Worker(page), inbox.subscription
    switch, sheet = page.get_by_role("switch", name="Notifications"), page.get_by_role("dialog")

    def service_gives(where, name):
        """And the browser holds none."""
        where.evaluate(
            f"(GIVEN) => {{ {PUSH_SERVICE} }}", given | {"endpoint": given["endpoint"] + name}
        )

    def look_at_the_switch():
        button(page, "Close").click()
        button(page, "This device").click()
        expect(switch).to_be_enabled()

    def pushed_to(reply=200):
        inbox.statuses = [reply]
        cooee.run("notify", "test")
        inbox.take()
        return inbox.path.removeprefix("/push")

    service_gives(page, "/first")
    button(page, "Notify me").click()
    switch.check()
    expect(switch).to_be_enabled()
    assert pushed_to((410, {}, '{"reason": "Unregistered"}')) == "/first"
    look_at_the_switch()  # the browser gives the same dead one again
    expect(switch).not_to_be_checked()
    expect(sheet).to_contain_text("its subscription has ended (Unregistered)")

    service_gives(page, "/after-410")
    look_at_the_switch()
    expect(switch).to_be_checked()
    expect(sheet).not_to_contain_text("ended")
    assert cooee.client.call("notify/targets")[0]["error"] is None

    service_gives(page, "/after-a-drop")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    page.wait_for_function("() => localStorage['cooee.push'].endsWith('drop')")
    assert pushed_to() == "/after-a-drop"

    service_gives(worker, "/by-the-worker")
    worker.evaluate(SUBSCRIPTION_CHANGES)
    assert pushed_to() == "/by-the-worker" and worker.evaluate("serverKeyBytes") == 65

    switch.uncheck()
    expect(switch).to_be_enabled()
    worker.evaluate(SUBSCRIPTION_CHANGES)
    look_at_the_switch()
    assert [each["subscribed"] for each in cooee.json("web", "devices")] == [False]
