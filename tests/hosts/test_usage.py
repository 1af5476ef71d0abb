from tests.support.teller import Teller


def test_a_hosts_usage_and_limit_arrive_here(cooee, box, joined):
    agent = Teller(box)
    cooee.until(cooee.client.sessions)
    agent.use(percent=91)
    [limit] = cooee.until(lambda: cooee.client.call("view/limits"))
    assert (limit["host"], limit["agent"], limit["used_percent"]) == ("box", "claude", 91)
    assert cooee.client.sessions()[0]["usage"]["cost_usd"] == 0.25
    assert cooee("usage", "box/work").startswith("opus · context 42%")
    printed = cooee("usage")
    assert "box:(none)" in printed and "box/claude 5-hour limit 91%" in printed
    box.cable.cut()
    cooee.until(lambda: not cooee.client.sessions()[0]["reachable"])
    report = cooee.json("usage")
    assert not report["sums"] and report["warnings"][0].startswith("box is left out")
