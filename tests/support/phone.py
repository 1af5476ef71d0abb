"""A paired device with no browser: plain HTTP, and a WebSocket."""

import asyncio
import http.client
import json
from urllib.parse import urlsplit

import aiohttp

from cooee import CooeeError
from tests.support.waiting import WAIT


def request(url, method="POST", body=None, context=None, **headers):
    """The status, the body (parsed if it is JSON) and the headers."""
    parts = urlsplit(url)
    tls = {"context": context} if parts.scheme == "https" else {}
    kind = http.client.HTTPSConnection if tls else http.client.HTTPConnection
    connection = kind(parts.netloc, timeout=WAIT, **tls)
    try:
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request(method, parts.path, data, headers)
        response = connection.getresponse()
        data = response.read()
    finally:
        connection.close()
    is_json = data and response.headers.get_content_type() == "application/json"
    return response.status, json.loads(data) if is_json else data, response.headers


class Phone:
    def __init__(self, cooee, view_only=False, name="iPhone"):
        pairing = cooee.client.call("web/start", port=0 if not hasattr(cooee, "page") else None)
        if view_only:
            pairing = cooee.client.call("web/pair", view_only=True)
        self.page = cooee.page = pairing["page"]
        status, body, _ = request(self.page + "pair", body={"code": pairing["code"], "name": name})
        assert status == 200, body
        self.token = body["token"]

    def post(self, method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return request(self.page + "api", body=message, Authorization=f"Bearer {self.token}")

    def call(self, method, **params):
        status, body, _ = self.post(method, **params)
        assert status == 200, body
        if "error" in body:
            raise CooeeError(body["error"]["message"], body["error"]["code"])
        return body["result"]

    def stream(self, use):
        """Runs the coroutine function `use` on an open WebSocket."""

        async def run():
            protocols = ["cooee", f"token.{self.token}"]
            async with (
                asyncio.timeout(WAIT),
                aiohttp.ClientSession() as session,
                session.ws_connect(self.page + "wire", protocols=protocols) as socket,
            ):
                return await use(socket)

        return asyncio.run(run())
