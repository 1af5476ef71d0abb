"""Markdown as a tree of harmless elements, for a front end that must never parse HTML."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

Node = str | dict[str, Any]

_LONGEST = 256 * 1024  # a longer text would hold the daemon up, and is shown as it is
_WEB = re.compile(r"https?://", re.I)
_ADDRESS = re.compile(r"https?://[^\s<>{}$]+", re.I)  # not a template for one
# Brackets count only in pairs, since one that closes may be the sentence's.
_AFTER_SCHEME = re.compile(r"://\w(?:[\w!#$%&'*+,./:;=?@~-]|\([\w.,%-]{0,200}\)){0,2000}")
_ENDS_SENTENCE = "!'*,.:;?_~"


@functools.cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt  # only now: it is a sixth of the daemon's start

    parser = MarkdownIt("js-default")  # with tables and strikethrough, and no HTML
    parser.inline.ruler.after("text", "address", _bare_address)
    parser.block.ruler.before("table", "step", _step)
    parser.inline.ruler.before("text", "step", _step)
    return parser


def _step(state: Any, *_: object) -> bool:
    """A rule that matches nothing, and is tried first at each block and each run of text."""
    state.env["between_steps"]()
    return False


def _bare_address(state: Any, silent: bool) -> bool:
    """Tried at each colon. The parser's own rule for this takes minutes over some texts."""
    scheme = next((each for each in ("https", "http") if state.pending.endswith(each)), "")
    if silent or state.linkLevel or not scheme:
        return False
    if not (found := _AFTER_SCHEME.match(state.src, state.pos, state.posMax)):
        return False
    rest = found[0].rstrip(_ENDS_SENTENCE)
    state.pending = state.pending.removesuffix(scheme)
    state.push("link_open", "a", 1).attrs = {"href": scheme + rest}
    state.push("text", "", 0).content = scheme + rest
    state.push("link_close", "a", -1)
    state.pos += len(rest)
    return True


def tree(text: str, between_steps: Callable[[], object] = lambda: None) -> list[Node]:
    if len(text) > _LONGEST:
        return [_element("pre", text)]
    return _nodes(_parser().parse(text, {"between_steps": between_steps}))


def _element(tag: str, *children: Node) -> dict[str, Any]:
    return {"tag": tag, "children": list(children)}


def _nodes(tokens: list[Token]) -> list[Node]:
    stack: list[list[Node]] = [[]]
    link: tuple[str, int] | None = None  # the open one's address, and where its text begins
    for token in tokens:
        if token.type == "link_open":
            link = str(token.attrGet("href")), len(stack[-1])
        if token.nesting < 0:
            stack.pop()
            if token.type == "link_close" and link:
                stack[-1] += _path(link[0], stack[-1][link[1] :])
                link = None
        elif token.type == "code_inline" and not link and _ADDRESS.fullmatch(token.content):
            stack[-1].append({**_element("a", *_leaf(token)), "href": token.content})
        elif not token.nesting:
            stack[-1] += _leaf(token)
        elif token.hidden or (token.tag == "a" and not _WEB.match(str(token.attrGet("href")))):
            stack.append(stack[-1])  # only its contents
        else:
            element = _element(token.tag)
            element |= {
                name: token.attrs[name] for name in ("href", "start") if name in token.attrs
            }
            stack[-1].append(element)
            stack.append(element["children"])
    return stack[0]


def _path(address: str, label: list[Node]) -> list[Node]:
    """A link to a file cannot be followed from a phone, but it may be all that says which file."""
    if _WEB.match(address) or address.startswith("#"):
        return []
    path = unquote(address.removeprefix("mailto:"))
    return [] if path in _text(label) else [" (", _element("code", path), ")"]


def _text(nodes: list[Node]) -> str:
    return "".join(each if isinstance(each, str) else _text(each["children"]) for each in nodes)


def _leaf(token: Token) -> list[Node]:
    match token.type:
        case "inline":
            return _nodes(token.children or [])
        case "fence" | "code_block":
            return [_element("pre", _element("code", token.content.removesuffix("\n")))]
        case "code_inline":
            return [_element("code", token.content)]
        case "softbreak" | "hardbreak" | "hr":
            return [_element(token.tag)]
        case "image":  # loading it would tell its server whatever the agent put in its address
            return [f"[image: {token.content}]" if token.content else "[image]"]
    return [token.content] if token.content else []
