from tests.support.groups import PRESETS, repository


def test_a_group_and_a_base_on_a_host(cooee, joined):
    git = repository(joined)
    cooee.configure(PRESETS)
    joined.configure("presets.theirs = ['sh', '-c', 'echo theirs >> a']")
    there = "run", "--host", "box", "--cwd", str(joined.project)
    ids = cooee(*there, "--preset", "short", "--preset", "theirs").split()
    for each in ids:
        cooee.wait(each, "done")
    members = cooee.client.call("group/compare", session="box/short")
    assert [it["session"]["name"] for it in members] == ["box/short", "box/theirs"]
    assert [it["session"] for it in cooee.json("keep", "box/short")] == ids[1:]

    second = cooee("run", "--base", "box/short", "--preset", "theirs")
    cooee.wait(second, "done")
    cooee.client.call("session/merge", session=second, message="Both")
    assert git("show", "main:a") == "short\ntheirs\n"


def test_a_composer_starts_in_a_hosts_folder(cooee, joined):
    repository(joined)("branch", "dev")
    joined.configure(PRESETS)
    assert cooee.client.call("view/launchers")["folders"][-1] == "box:~"
    folder = f"box:{joined.project}"
    wish = {"agent": "short", "others": ["long"], "task": "", "base": "dev", "env": cooee.env}
    assert cooee.client.call("view/start", folder=folder, **wish)["name"] == "box/short"
    offered = cooee.client.call("view/choices", folder=folder, agents=["only-here"])
    assert [it["name"] for it in offered["launchers"]] == ["command", "short", "long"]
    assert (offered["base"], offered["sessions"]) == ("dev", ["long", "short"])
    assert cooee.client.call("view/comparison", of="box/long")["labels"] == [
        "box/short",
        "box/long",
    ]
