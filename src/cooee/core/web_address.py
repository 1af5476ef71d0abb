"""Where the web page is served, and the rules for which addresses are safe."""

import ipaddress
import re
from urllib.parse import urlsplit

from msgspec import Struct

from cooee.core.errors import CooeeError

_URL = re.compile(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[\w./~-]*)?", re.I | re.A)
_LOOPBACK = "127.0.0.1", "localhost", "[::1]"


class WebAddress(Struct, frozen=True, kw_only=True):
    on: bool = False
    listen: str = "127.0.0.1"
    port: int = 7663
    url: str = ""  # the public one, behind a proxy or on a certificate
    cert: str = ""
    key: str = ""

    @property
    def link(self) -> str:
        return (self.url or self._origin(self._host)).rstrip("/") + "/"

    @property
    def origins(self) -> set[str]:
        found = {self._origin(host) for host in (self._host, *_LOOPBACK)}
        if self.url:
            parts = urlsplit(self.url.lower())
            found.add(f"{parts.scheme}://{parts.netloc}")
        return {re.sub(r"^(http:.*):80$|^(https:.*):443$", r"\1\2", each) for each in found}

    @property
    def hosts(self) -> set[str]:
        """What a request's `Host` may be. A proxy may spell out the default port."""
        split = [each.partition("://") for each in self.origins]
        default = {"http": 80, "https": 443}
        return {each for kind, _, host in split for each in (host, f"{host}:{default[kind]}")}

    @property
    def _host(self) -> str:
        return f"[{self.listen}]" if ":" in self.listen else self.listen

    def _origin(self, host: str) -> str:
        return f"{'https' if self.cert else 'http'}://{host}:{self.port}"

    def check(self) -> None:
        try:
            listened = ipaddress.ip_address(self.listen)
        except ValueError:
            raise CooeeError(
                f"{self.listen[:80]!r} is not an IP address; give one such as 127.0.0.1"
            ) from None
        if bool(self.cert) != bool(self.key):
            raise CooeeError("TLS needs both --cert and --key")
        if not (match := _URL.fullmatch(self.url)) and self.url:
            raise CooeeError(f"{self.url[:80]!r} is not a URL such as https://box.example.net")
        if match and int((match[2] or ":0")[1:]) > 65535:
            raise CooeeError(f"the port of {self.url} is over 65535")
        if self.url.lower().startswith("http:") and match and match[1].lower() not in _LOOPBACK:
            raise CooeeError("the public URL must be https, since a device's token travels to it")
        is_secure = self.cert or self.url.lower().startswith("https:")
        if not listened.is_loopback and not is_secure:
            raise CooeeError(
                f"{self.listen} is reachable from other machines, so it needs TLS: give --cert "
                "and --key, or the https --url of your own proxy"
            )
        if listened.is_unspecified and not self.url:
            raise CooeeError("give the name on the certificate as --url, for links and checks")
