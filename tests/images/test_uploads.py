"""Uploading images and sending them, to the demo's agent."""

import base64
import os
import sys
from pathlib import Path

import psutil
import pytest

from cooee import CooeeError
from cooee.core import limits
from tests.support import pictures

PNG = pictures.screenshot("red")


@pytest.fixture
def session(cooee):
    (cooee.project / "shot.png").write_bytes(PNG)
    cooee.wait(started := cooee.start(*pictures.DEMO, agent="demo"), "idle")
    return started


def upload(cooee, session, data, **params):
    data = base64.b64encode(data).decode()
    return cooee.client.call("session/upload", session=session, data=data, **params)["image"]


def test_images_are_private_are_decoded_elsewhere_and_go_with_the_session(cooee, session):
    (cooee.project / "photo.heic").write_bytes(pictures.photo("blue", (96, 128), "HEIF"))
    sent = cooee("send", session, "See", "--image", "shot.png", "--image", "photo.heic")
    assert sent == "submitted" and "person · 2 images\n> See" in cooee("log", session)
    folder = Path(cooee.paths.session(session))
    kept = [*folder.glob("images/*"), *folder.glob("uploads/*")]
    assert {pictures.corner(each.read_bytes()) for each in kept} == {"red", "blue"}
    assert not any(b"Telltale" in each.read_bytes() for each in kept)
    assert not any(each.stat().st_mode & 0o077 for each in (*kept, *(it.parent for it in kept)))
    if sys.platform == "linux":
        loaded = [each.path for each in psutil.Process(cooee.daemon_pid()).memory_maps()]
        assert not [path for path in loaded if "/PIL/" in path]
    cooee("rm", session)
    assert not list(Path(cooee.paths.state).rglob("*.jpg")) and not folder.exists()


def test_pieces_outlast_the_daemon_and_each_may_be_repeated(cooee, session):
    begun = upload(cooee, session, PNG[:50], more=True)
    for _ in range(2):
        assert upload(cooee, session, PNG[50:100], image=begun, offset=50, more=True) == begun
    cooee.kill_daemon()
    with pytest.raises(CooeeError, match="go on from the offset 100"):
        upload(cooee, session, PNG[150:], image=begun, offset=150)
    with pytest.raises(CooeeError, match="no such image"):
        cooee.client.call("session/send", session=session, text="Early", images=[begun])
    [image] = {upload(cooee, session, PNG[100:], image=begun, offset=100) for _ in range(2)}
    assert image == upload(cooee, session, PNG)  # so a repeated command is the same request
    cooee.client.call("session/send", session=session, text="", images=[image])
    assert [(it["prompt"], it["images"]) for it in cooee.client.turns(session)] == [
        ("(an image)", 1)
    ]


def test_what_cannot_be_sent_is_refused_and_so_is_its_text(cooee, session):
    def refusal(*arguments, to=session):
        return cooee.fails("send", to, "Look", *arguments)

    (cooee.project / "notes.png").write_text("words")
    assert "notes.png: it is not an image" in refusal("--image=shot.png", "--image=notes.png")
    assert "cannot read none.png: No such file" in refusal("--image=none.png")
    assert "/dev/zero: the image is over the limit of 32 MiB" in refusal("--image=/dev/zero")
    assert "at most 8 images" in refusal(*["--image=shot.png"] * 9)
    assert "a command takes no images" in refusal("--raw", "--image=shot.png")
    assert "this program takes no images" in refusal("--image=shot.png", to=cooee.sh("cat"))
    image = upload(cooee, session, PNG)
    for images, told in (([image] * 9, "at most 8"), (["../start.json"], "no such image")):
        with pytest.raises(CooeeError, match=told):
            cooee.client.call("session/send", session=session, text="Look", images=images)
    for params, told in (
        ({"offset": limits.IMAGE}, "over the limit of 32 MiB"),
        ({"image": "../start.json"}, "no such image"),
        ({"image": "0" * 16}, "no such image"),
    ):
        with pytest.raises(CooeeError, match=told):
            upload(cooee, session, b"x", **params)
    assert cooee.client.turns(session) == []


def test_the_oldest_make_room_unless_a_prompt_needs_them(cooee, session):
    folder = Path(cooee.paths.session(session))
    cooee.terminal("attach", session).type("a draft")
    cooee.shows(session, "a draft")
    assert cooee("send", session, "Later", "--image=shot.png") == "queued"
    [needed] = folder.glob("images/*")
    os.utime(needed, (0, 0))
    for age in range(1, limits.KEPT_IMAGES + 1):
        for name in ("images", "uploads"):
            (old := folder / name / str(age)).touch()
            os.utime(old, (1000 - age, 1000 - age))
    newest = upload(cooee, session, pictures.screenshot("blue"))
    younger = map(str, range(1, limits.KEPT_IMAGES))
    assert set(os.listdir(folder / "images")) == {needed.name, newest, *younger}
    assert len(os.listdir(folder / "uploads")) == 2 * limits.PROMPT_IMAGES
