"""Markdown as a tree of harmless elements, for a front end that must never parse HTML."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

Node = str | dict[str, Any]

_LONGEST = 256 * 1024  # a longer text would hold the daemon up, and is shown as it is
_WEB = re.compile(r"https?://", re.I)


@functools.cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt  # only now: it is a sixth of the daemon's start

    parser = MarkdownIt("js-default")  # with tables and strikethrough, and no HTML
    parser.block.ruler.before("table", "step", _step)
    parser.inline.ruler.before("text", "step", _step)
    return parser


def _step(state: Any, *_: object) -> bool:
    """A rule that matches nothing, and is tried first at each block and each run of text."""
    state.env["between_steps"]()
    return False


def tree(text: str, between_steps: Callable[[], object] = lambda: None) -> list[Node]:
    if len(text) > _LONGEST:
        return [_element("pre", text)]
    return _nodes(_parser().parse(text, {"between_steps": between_steps}))


def _element(tag: str, *children: Node) -> dict[str, Any]:
    return {"tag": tag, "children": list(children)}


def _nodes(tokens: list[Token]) -> list[Node]:
    stack: list[list[Node]] = [[]]
    for token in tokens:
        if token.nesting < 0:
            stack.pop()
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
