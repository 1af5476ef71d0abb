"""A loopback stand-in for a push service or a webhook, and the keys of a browser behind it."""

import base64
import json
import os
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import http_ece
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tests.support.waiting import WAIT


def _text(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class Inbox:
    def __init__(self):
        self.statuses = []  # for the next requests, or each with its headers and body; then 200
        self.headers = self.path = None  # of the last one taken
        self._arrived = queue.Queue()
        self._key, self._auth = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        inbox = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                reply = inbox.statuses.pop(0) if inbox.statuses else 200
                status, headers, text = (reply, {}, "") if isinstance(reply, int) else reply
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(text.encode())
                inbox._arrived.put((self.headers, self.path, body))

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"json://127.0.0.1:{self._server.server_port}/hook"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def subscription(self):
        point = self._key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        return {
            "endpoint": f"http://127.0.0.1:{self._server.server_port}/push",
            "expirationTime": None,
            "keys": {"p256dh": _text(point), "auth": _text(self._auth)},
        }

    def take(self):
        self.headers, self.path, body = self._arrived.get(timeout=WAIT)
        if self.headers["content-encoding"] == "aes128gcm":
            body = http_ece.decrypt(body, private_key=self._key, auth_secret=self._auth)
        return json.loads(body)

    def close(self):
        self._server.shutdown()
        self._server.server_close()
