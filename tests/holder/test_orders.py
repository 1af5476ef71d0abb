import contextlib

from cooee.holder import orders
from tests.holder.rig import Rig


def test_an_order_is_known_by_its_whole_id_until_many_have_followed(tmp_path, monkeypatch):
    monkeypatch.setattr(orders, "_REMEMBERED", 200)
    with contextlib.closing(Rig(tmp_path, monkeypatch)) as rig:

        def is_typed(op):
            rig.daemon.tell(op="order", id=op, order={"keys": "x"})
            return rig.typed() == b"x"

        ids = ["answer#12", "answer#1", "#12", "1", "a\nb", "b", "é", ""]
        assert all(map(is_typed, ids)) and not any(map(is_typed, ids))
        assert all(is_typed(f"later#{number}") for number in range(30))
        assert not is_typed("later#20") and is_typed(ids[0])
