from pathlib import Path

from tests.support import pictures


def test_an_image_goes_in_pieces_to_the_host_and_is_kept_only_there(cooee, joined):
    joined.wait(far := joined.start(*pictures.DEMO, agent="demo", name="far"), "idle")
    photo = pictures.photo("green", (900, 1200), noisy=True)
    (cooee.project / "photo.jpg").write_bytes(photo)
    assert len(photo) > 512 * 1024
    assert cooee("send", "box/far", "See", "--image", "photo.jpg") == "submitted"
    assert [(it["prompt"], it["images"]) for it in cooee.json("log", "box/far")] == [("See", 1)]
    [kept] = Path(joined.paths.session(far)).glob("images/*")
    assert pictures.corner(kept.read_bytes()) == "green"
    assert not list(Path(cooee.paths.state).rglob("uploads"))
