import errno
import os

import pytest

from cooee import CooeeError
from cooee.client import connection
from cooee.system import launch
from cooee.system.paths import Paths


@pytest.mark.parametrize("refused", [(os, "makedirs"), (launch, "private")])
def test_a_daemon_that_a_sandbox_keeps_from_starting_is_blamed_on_it(
    tmp_path, monkeypatch, refused
):
    def read_only(path, *_, **__):
        raise OSError(errno.EROFS, "Read-only file system", path)

    paths = Paths(str(tmp_path))
    monkeypatch.setattr(*refused, read_only)
    monkeypatch.setattr(os, "environ", {})
    with pytest.raises(CooeeError, match=r"^cannot .*Read-only"):
        connection.reach(paths, paths.api_socket)
    monkeypatch.setattr(os, "environ", {"CODEX_THREAD_ID": "1"})
    with pytest.raises(CooeeError, match="Codex's sandbox"):
        connection.reach(paths, paths.api_socket)
