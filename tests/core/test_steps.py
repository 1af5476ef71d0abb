from cooee.core.display import steps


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
