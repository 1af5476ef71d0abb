"""A company's proxy, behind which there is only the scripted model."""

import contextlib
import select
import socket
import socketserver
import threading
from urllib.parse import urlsplit

HOST = "model.test"  # no resolver knows it, so an answer shows that the proxy was used


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, model):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model_port, self.asked_for = urlsplit(model.url).port, []
        self.sent = bytearray()  # to the model
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        model.url = f"http://{HOST}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def variables(self):
        names = "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"
        return dict.fromkeys(names, self.url)

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(socketserver.StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        if not (first := self.rfile.readline()):
            return
        method, target, _ = first.decode().split()
        host = urlsplit(target if "//" in target else f"//{target}").hostname
        self.server.asked_for.append(host)
        if host != HOST:
            self.wfile.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
            return
        with socket.create_connection(("127.0.0.1", self.server.model_port)) as model:
            if method == "CONNECT":
                while self.rfile.readline().strip():
                    pass
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                model.sendall(first)
            other = {model: self.connection, self.connection: model}
            with contextlib.suppress(ConnectionError):
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                    if ready is not model:
                        self.server.sent += data
                    other[ready].sendall(data)
