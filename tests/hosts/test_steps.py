from cooee.client import events
from tests.support.teller import Teller


def test_a_hosts_steps_summary_and_stall_arrive_here(cooee, box, joined):
    box.configure("stall_after_secs = 1")
    agent = Teller(box)
    session = f"box/{agent.id}"
    cooee.until(lambda: any(each["stalls"] for each in cooee.client.sessions()))
    agent.read("first")
    cooee.until(lambda: cooee.client.sessions()[0]["summary"] == "Read first")
    cursor = cooee.client.call("session/steps", session=session)["cursor"]
    with cooee.wire() as server:
        heard = map(events.to_json, events.read(server, 0))
        next(heard)  # so it is subscribed
        agent.read("second")
        stepped = next(  # the event of the first step may still be on its way
            each
            for each in heard
            if each["event"] == "stepped" and cooee.client.sessions()[0]["summary"] == "Read second"
        )
    assert stepped["session"] == session and "seq" not in stepped
    page = cooee.client.call("session/steps", session=session, after=cursor)
    assert [(it["text"], it["state"]) for it in page["steps"]] == [
        ("Read first", "done"),
        ("Read second", "running"),
    ]
    assert "✓ Read first" in cooee("log", "box/work", "--steps")
