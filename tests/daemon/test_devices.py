import pytest

from cooee import CooeeError
from cooee.daemon.state.store import Store
from cooee.daemon.web.devices import PAIRING_SECONDS, Devices


def test_a_pairing_expires(tmp_path):
    now = [0.0]
    devices = Devices(Store(str(tmp_path / "db")), lambda: now[0])
    first, second = devices.invite(view_only=True)[0], devices.invite(view_only=False)[0]
    now[0] = PAIRING_SECONDS - 1
    assert devices.identify(devices.pair(first, "")).view_only
    now[0] = PAIRING_SECONDS + 1
    with pytest.raises(CooeeError, match="expired"):
        devices.pair(second, "")


def test_only_the_caller_that_spent_a_code_can_repeat_it_and_not_once_revoked(tmp_path):
    devices = Devices(Store(str(tmp_path / "db")))
    code = devices.invite(view_only=False)[1]
    token = devices.pair(code, "", attempt="mine")
    assert (devices.pair(code.lower(), "", attempt="mine"), len(devices.all)) == (token, 1)
    for attempt in ("another", None):
        with pytest.raises(CooeeError, match="used"):
            devices.pair(code, "", attempt)
    devices.all.drop(devices.identify(token).id)
    with pytest.raises(CooeeError, match="used"):
        devices.pair(code, "", attempt="mine")
