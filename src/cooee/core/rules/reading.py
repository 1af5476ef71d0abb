"""The commands of a line of shell, if it is so plain that every shell must read it alike.

This accepts a small part of the language and nothing else: literal words, joined by `&&`, `||`,
`|`, `;` and newlines. The parser in `slow_commands` is lenient, and differs from bash at the
edges. There that costs a wait; here it would grant a permission.
"""

import re

from msgspec import Struct

LONGEST = 4096
_MOST_WORDS = 200  # each may cost a look at the disk
# `~` and `^` are literal only after a letter, and zsh expands a `=` that begins a word.
_BARE = r"[\w@%+=:,./-]|(?<=\w)[~^]"
_QUOTED = r"""'[^']*'|"(?:[^"$`\\!]|\\[^"$`\\!\n])*+\""""
_ENDS = r"(?=[ \t\n;|]|&&|\Z)"
_TOKEN = re.compile(
    rf"""[ \t]*+(?:
        (?P<joint>&&|\|\||[|;\n])
      | (?P<copy>(?:2>&1|1?>&2){_ENDS})
      | (?P<comment>\#[\w .,:-]*+(?=\n|\Z))
      | (?P<word>(?!(?:''|"")*=)(?:{_BARE}|{_QUOTED})++{_ENDS})
    )""",
    re.VERBOSE,
)
_QUOTES = re.compile(r"""'([^']*)'|"([^"]*)\"""")
# Keywords and builtins of bash and zsh that run text, or change what a later word means.
_SHELLS_OWN = frozenset(
    """. : alias autoload bg bind break builtin bye caller case chdir command compgen complete
    compopt continue coproc declare dirs disable disown do done elif else emulate enable end esac
    eval exec exit export fc fg fi float for foreach function functions getopts hash history if in
    integer jobs let local logout mapfile nocorrect noglob popd print printf pushd r read readarray
    readonly rehash repeat return sched select set setopt shift shopt source suspend test then time
    trap typeset ulimit umask unalias unfunction unhash unset unsetopt until vared wait while
    zmodload zparseopts zstyle -""".split()
)


class Command(Struct, frozen=True):
    words: tuple[str, ...]
    after: str = ""  # what joins it to the one before


class UnreadableError(Exception):
    """Its text says why, as the end of a sentence about the command."""


def read(source: str) -> tuple[Command, ...]:
    if len(source) > LONGEST:
        raise UnreadableError(f"is over the limit of {LONGEST} characters")
    if not source.replace("\n", "").replace("\t", "").isprintable():
        raise UnreadableError("has a character that cannot be seen")
    commands: list[Command] = []
    words: list[str] = []
    after, at, source = "", 0, source + "\n"
    while at < len(source):
        if not (token := _TOKEN.match(source, at)):
            raise UnreadableError(
                f"is more than plain words at {source[at:].strip()[:20]!r}: a substitution, "
                "a pattern or a redirection needs you each time"
            )
        at, joint = token.end(), token["joint"]
        if token["word"]:
            words.append(_QUOTES.sub(lambda it: it[1] or it[2] or "", token["word"]))
        elif joint and words:
            commands.append(_checked(words, after))
            words, after = [], ";" if joint == "\n" else joint
        elif not words and (token["copy"] or joint not in (None, "\n")):
            raise UnreadableError("is not complete")
    if after != ";":
        raise UnreadableError("is not complete" if commands else "is empty")
    if sum(len(each.words) for each in commands) > _MOST_WORDS:
        raise UnreadableError(f"is over the limit of {_MOST_WORDS} words")
    return tuple(commands)


def _checked(words: list[str], after: str) -> Command:
    if "=" in words[0]:
        raise UnreadableError("sets a variable")
    if words[0] in _SHELLS_OWN or words[0][:1] in ("", "%"):
        raise UnreadableError(f"has `{words[0][:20]}`, which can change what the shell does")
    return Command(tuple(words), after)
