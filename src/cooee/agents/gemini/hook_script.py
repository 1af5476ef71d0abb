"""What each hook runs: it posts the hook's input to the mailbox, and prints the reply.

A session has its own copy, beside `mailbox.json`. Gemini waits for it, so it imports little, and
nothing of cooee's. It speaks HTTP itself, so that no proxy gets the token.
"""

import _socket
import json
import os
import sys

_ROUTES = {"BeforeAgent": "/prompt", "BeforeTool": "/tool", "Notification": "/dialog"}
_RESULT = 20_000  # characters, from each end


def _is_the_sessions_own(folder: str) -> bool:
    """A Gemini that runs inside the session inherits our variable. The first to report is the
    session's own, for as long as it lives: trusting a folder replaces it with another."""
    if os.environ.get("GEMINI_CLI"):  # which it sets for its commands and MCP servers
        return False
    with open(os.path.join(folder, "reporter"), "r+") as file:
        if (known := file.read()) == str(os.getppid()):
            return True
        try:
            os.kill(int(known), 0)
        except (ValueError, OSError):
            file.seek(0)
            file.write(str(os.getppid()))
            file.truncate()
            return True
    return False


def _slim(hook: dict[str, object]) -> bytes:
    """Without whole files, and the cells of a command's screen."""
    if isinstance(details := hook.get("details"), dict):
        details.pop("originalContent", None)
        details.pop("newContent", None)
    if isinstance(response := hook.pop("tool_response", None), dict):
        text = content if isinstance(content := response.get("llmContent"), str) else ""
        is_long = len(text) > 2 * _RESULT
        hook["result"] = f"{text[:_RESULT]}\n…\n{text[-_RESULT:]}" if is_long else text
        hook["failed"] = bool(response.get("error"))
    return json.dumps(hook, ensure_ascii=False).encode(errors="replace")


def _post(folder: str, route: str, body: bytes) -> bytes:
    with open(os.path.join(folder, "mailbox.json")) as file:
        mailbox = json.load(file)
    connection = _socket.socket()
    connection.connect(("127.0.0.1", mailbox["port"]))
    head = f"POST {route} HTTP/1.1\r\nAuthorization: Bearer {mailbox['token']}\r\n"
    connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
    connection.settimeout(None if route == "/dialog" else 10)
    received = b""
    while piece := connection.recv(1 << 16):
        received += piece
        fields, found, reply = received.partition(b"\r\n\r\n")
        if found and len(reply) >= int(fields.rpartition(b"Content-Length: ")[2].split()[0]):
            return reply
    return b""


def main() -> None:
    folder = os.path.dirname(__file__)
    hook = json.loads(sys.stdin.buffer.read())
    if _is_the_sessions_own(folder):
        route = _ROUTES.get(hook["hook_event_name"], "/hook")
        sys.stdout.buffer.write(_post(folder, route, _slim(hook)))


if __name__ == "__main__":
    main()
