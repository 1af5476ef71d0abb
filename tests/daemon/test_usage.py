import subprocess
import time

import pytest

from tests.support.teller import Teller

pytestmark = pytest.mark.slow


def test_sums_outlast_sessions_and_the_latest_word_on_a_limit_stands(cooee):
    assert cooee("usage") == "No agent has reported usage in the last 7 days."
    outside = Teller(cooee, "outside")
    subprocess.run(["git", "init", "-q", cooee.project], check=True)
    inside = Teller(cooee, "inside")
    unknown = dict.fromkeys(("input_tokens", "output_tokens", "context_percent", "cost_usd"))
    assert cooee.json("usage", "inside") == {"model": None, "usage": unknown, "limits": []}

    outside.use(tokens=500, cost=0, percent=95)
    cooee.until(lambda: cooee.client.call("view/limits"))
    inside.use(percent=79)
    cooee.until(lambda: not cooee.client.call("view/limits"))
    assert cooee("usage", "inside") == "opus · context 42% · 1.2k in, 30 out · $0.25"

    cooee("rm", "inside")
    cooee("rm", "outside")
    cooee.kill_daemon()
    lines = [line.split() for line in cooee("usage").splitlines()]
    assert ["Total", "1.7k", "60", "$0.25+"] in lines
    assert ["claude", "1.7k", "60", "$0.25+"] in lines
    assert [str(cooee.project), "1.2k", "30", "$0.25"] in lines
    assert ["(none)", "500", "30", "-"] in lines
    assert lines[-1][:5] == ["claude", "5-hour", "limit", "79%,", "resets"]
    assert abs(time.mktime(time.strptime(lines[1][0], "%Y-%m-%d")) - time.time()) < 2 * 86400
    cooee.fails("usage", "--days", "0", status=2)
    cooee.fails("usage", "inside", "--days", "1", status=2)
