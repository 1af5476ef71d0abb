from tests.support import asking


def test_a_rule_lives_on_the_machine_that_owns_the_session(cooee, joined):
    asking.repository(joined.project)
    asking.start(joined, "far", "npm test")
    [ask] = cooee.open_asks()
    inside = cooee.sh(f"cooee answer {ask['id']} --always; cat")
    cooee.shows(inside, "cannot make a rule")
    assert cooee("answer", ask["id"], "--always") == "answered: Allow once"
    added = cooee("rule", "add", "--host", "box", "--cwd", joined.project, "make")
    theirs = [f"box/{it['id']}" for it in joined.json("rule", "ls")]
    listed = cooee.json("rule", "ls")
    assert [it["id"] for it in listed] == theirs and theirs[1] == added
    assert {it["host"] for it in listed} == {"box"}
    cooee("rule", "rm", added)
    assert [it["command"] for it in joined.json("rule", "ls")] == ["npm test"]
