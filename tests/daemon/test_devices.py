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
