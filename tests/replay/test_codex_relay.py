"""The death of Codex's relay, at each moment, is a crash of the agent."""

import os
import subprocess
import sys

import pytest

from cooee.core.signals import Dropped, Exit, Post
from tests.replay.recording import SESSION

MOMENTS = {
    "at rest": ('"outcome"',),
    "with an ask open": ('"do": "answer"',),
    "with an answer taken": ("serverRequest/resolved",),
}


def aborted(played):
    return "abort" in dict(played.orders)


@pytest.mark.parametrize(
    "moment, ask, queued",
    [
        ("at rest", "answered", 0),
        ("with an ask open", "withdrawn", 1),
        ("with an answer taken", "unconfirmed", 1),
    ],
)
def test_the_end_of_its_standing_request_is_a_crash(replay, moment, ask, queued):
    played = replay("codex/permission").play_to(*MOMENTS[moment])
    played.signal(Post("/alive", "{}"))
    request = played.live.session.cursor
    played.restart()
    assert not aborted(played)
    played.signal(Dropped(request))
    assert aborted(played)
    played.signal(Exit(143))
    assert [each["state"] for each in played.asks] == [ask]
    assert played.live.session.pause == ("crashed" if queued else "cut_off")
    assert len(played.live.ledger.prompts) == queued


def test_a_relay_that_gave_way_to_plain_codex_is_not_missed(replay):
    played = replay("codex/permission")
    played.signal(Post("/alive", "{}"))
    played.signal(Post("/news", '{"method": "cooee/plain", "params": {"reason": "no"}}'))
    played.signal(Dropped(1))
    assert not aborted(played) and "plain Codex" in played.session["note"]


def released(replay):
    played = replay("codex/permission")
    with played.live.change():
        played.live.adapter.memory.watch.watched = False
    return played


@pytest.mark.parametrize("is_first_release", [False, True])
def test_only_the_first_releases_relay_is_given_up_between_two_requests(replay, is_first_release):
    played = released(replay) if is_first_release else replay("codex/permission")
    played.play_through('"do": "answer"').play_through('"signal": "dropped"').wait(60)
    assert aborted(played) == is_first_release


def test_the_first_releases_relay_leaves_no_app_server(replay, tmp_path):
    (folder := tmp_path / "cooee-abc").mkdir()
    (real := tmp_path / "real").touch()
    (folder / "s").symlink_to(real)
    argv = [sys.executable, "-Sc", "input()", "--listen"]
    options = {"env": {"COOEE_SESSION": SESSION}, "stdin": subprocess.PIPE}
    played = released(replay).play_to('"do": "answer"')
    with (
        subprocess.Popen([*argv, f"unix://{folder}/s"], **options) as server,
        subprocess.Popen([*argv, f"unix://{tmp_path}/theirs/s"], **options) as other,
    ):
        played.wait(3600)
        assert not aborted(played)
        played.signal(Dropped(played.live.adapter.memory.server.outbox.request))
        played.wait(60)
        assert aborted(played) and server.wait(30) == -9
        other.communicate(b"\n")
    assert other.returncode == 0 and not (os.path.exists(real) or os.path.exists(folder))
