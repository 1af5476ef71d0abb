from cooee.core.asks.ledger import AskLedger
from cooee.core.display import steps
from cooee.core.session.ledger import Ledger
from tests.support.records import session


def step(number, kind="tool", state="done"):
    return {
        "number": number,
        "kind": kind,
        "state": state,
        "started_at": number,
        "ended_at": number + 1,
    }


def numbers(runs):
    return [[each["number"] for each in run] for run in runs]


def test_runs_of_calls_fold_but_for_short_ones_and_what_is_going_on():
    kinds = {3: step(3, "text"), 5: step(5, state="failed"), 7: step(7, state="running")}
    turn = [kinds.get(number, step(number)) for number in range(11, 0, -1)]
    live = steps.fold(turn, is_live=True)
    assert numbers(live) == [[1], [2], [3], [4, 5, 6], [7], [8, 9, 10], [11]]
    assert numbers(steps.fold(turn, is_live=False))[-1] == [8, 9, 10, 11]
    assert steps.describe_run(live[3]) == "3 calls · 1 failed · 3.0s"


def test_a_calls_file_is_named_from_the_sessions_folder():
    ledger = Ledger(session(cwd="/shop"), AskLedger("s"))
    ledger.start_turn("Go")
    ledger.report_doing("Edit /shop/app.py")
    calls = "Read /shop/a/b.py", "Read /shopping/b.py", "Bash cd /shop/a"
    assert ledger.session.doing == "Edit app.py"
    assert [ledger.steps.begin(each, each).text for each in calls] == ["Read a/b.py", *calls[1:]]
