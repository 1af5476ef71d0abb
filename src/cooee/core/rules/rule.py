"""A rule, as it is stored."""

from msgspec import Struct


class Rule(Struct, frozen=True, kw_only=True):
    id: str = ""
    repository: str  # its main checkout
    command: str | None  # None: edits inside a session's own worktree
    prefix: bool = False
    sandboxed: bool = False  # it covers only what a sandbox holds
    expires_at: float | None = None

    def stands(self, now: float) -> bool:
        return self.expires_at is None or now < self.expires_at
