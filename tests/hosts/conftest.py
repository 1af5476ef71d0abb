import os

import pytest

from tests.support import sshd
from tests.support.home import Home


class Box(Home):
    """Another machine: its own cooee, and an sshd."""

    def __init__(self, folder):
        folder.mkdir()
        super().__init__(folder)
        self.sshd = sshd.Sshd(self.folder, self.env)
        self.cable = sshd.Cable(self.sshd.port)
        self.ssh = self.sshd.arguments(self.cable.port)


@pytest.fixture
def box(cooee):
    if reason := sshd.unavailable():
        pytest.skip(reason)
    made = Box(cooee.folder / "box")
    made.start_daemon()
    yield made
    for home in (cooee, made):  # or each would start the other's daemon again
        for host in home.client.call("host/list") if os.path.exists(home.paths.store) else ():
            home.client.call("host/remove", name=host["name"])
    for part in (made.cable, made.sshd, made):
        part.close()


@pytest.fixture
def joined(cooee, box):
    cooee("host", "add", "box", "--", *box.ssh)
    return box
