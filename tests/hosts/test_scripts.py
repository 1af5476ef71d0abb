from tests.support.echoing import COMMAND


def test_an_answer_and_a_parent_come_from_a_host(cooee, joined):
    start = "run", "--host", "box", "--cwd", joined.project, "--name", "far", "--wait"
    assert cooee(*start, "--prompt", "one", *COMMAND.split()) == "one"
    child = cooee("send", "--wait", "box/far", "$ cooee run -- cat")
    assert cooee.client.session(f"box/{child}")["parent"] == cooee.client.session("box/far")["id"]
    cooee.configure("children.max_count = 0")
    inside = cooee.sh("cooee run --host box -- cat; cat")
    cooee.shows(inside, "limit of 0 sessions")
