from tests.support import echoing


def test_every_machine_is_searched(cooee, joined):
    for home, name in ((cooee, "near"), (joined, "far")):
        home.client.first_answer(echoing.start(home, name, f"a needle, {name}"))
    far, near = cooee.json("search", "needle")
    assert (far["session_name"], near["session_name"]) == ("box/far", "near")
    assert cooee.client.turns(far["session"])[0]["prompt"] == far["snippet"] == "a needle, far"
    [found] = cooee.until(lambda: cooee.client.call("view/search", words="needle far")["found"])
    assert found["row"]["key"] == far["session"]
