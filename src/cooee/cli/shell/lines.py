"""What `cooee setup shell` adds to a shell's start-up file.

An alias or function of the user's own stays. Each new shell puts `__cooee_wrap` in front of the
place where it runs the agent, in memory, so its variables and flags still apply.
"""

import re
import shlex

from cooee import agents

BEGIN, END = "# >>> cooee >>>", "# <<< cooee <<<"
WRAPPED = re.compile("cooee[ _]wrap")

# Extended regular expressions, which GNU's sed and a Mac's both read. They take one line of a
# definition. A command begins the line, or follows a separator outside quotes or a `case` pattern.
_START = r"""^(([^"']|"[^"]*")*(&&|[|][|]|;)|[[:blank:]]*[(][^()]*[)])?[[:blank:]]*"""
_ASSIGNMENTS = r"""([A-Za-z0-9_]+=("[^"]*"|'[^']*'|[$][(][^()]*[)]|[^ "'(])* +)*"""
_BEFORE = _START + _ASSIGNMENTS
# The ways to run a program that pass a function of its name by.
_WRAPPER = r"""(command |(env|nice|caffeinate) (([-0-9A-Z]|[a-z_]+=)([^ "]|"[^"]*")* )*)"""
_PAST = rf"""({_WRAPPER}([^ ]*/)?|("[^"]*|["~$./][^ ;&|]*)/)"""
_AFTER = '"?([ ;]|$)'

_POSIX = """\
function __cooee_wrap {{
  [[ $1 != command ]] || shift
  if command -v cooee >/dev/null; then cooee wrap "$@"; else command "$@"; fi
}}
function __cooee_keep {{ # your own alias or function of that name goes on working, under cooee
  local own new edit={edit}
  own=$(alias "$1" 2>/dev/null) && eval "own=${{own#*=}}" &&
    new=$(command sed -E "$edit" <<<"$own") && alias "$1=$new"
  typeset -f "$1" >/dev/null || return
  if [ -n "${{ZSH_VERSION-}}" ]; then autoload +X "$1"
  elif [[ $(declare -Fx) == *" $1"* ]]; then export -f __cooee_wrap; fi
  own=$(typeset -f "$1") && new=$(command sed -E "$edit" <<<"$own") || new=$own
  [[ $own == *cooee?wrap* || $new == "$own" ]] || eval "function $new"
}}"""
# `function` keeps an alias of that name from being expanded in the definition.
_POSIX_EACH = (
    "__cooee_keep {0} || function {0} {{ if command -v cooee >/dev/null; "
    'then cooee wrap {0} "$@"; else command {0} "$@"; fi; }}'
)
_FISH = """\
function __cooee_wrap
  test $argv[1] = command; and set -e argv[1]
  if command -q cooee; cooee wrap $argv; else; command $argv; end
end
function __cooee_keep # your own alias or function of that name goes on working, under cooee
  functions -q $argv; or return
  functions $argv | string match -qr 'cooee.wrap'; and return
  functions $argv | command sed -E {edit} | source
  true # it has one, even if that could not be edited
end"""
_FISH_EACH = (
    "__cooee_keep {0}; or function {0}; "
    "if command -q cooee; cooee wrap {0} $argv; else; command {0} $argv; end; end"
)
# For a file that sh may read too, which knows no `function`.
_EXTRACT = f"sed -n '/^{BEGIN}/,/^{END}/p' ~/.bashrc"
_FROM_BASHRC = f'[ -z "${{BASH_VERSION-}}" ] || eval "$({_EXTRACT})"'


def _compiled(expression: str) -> re.Pattern[str]:
    return re.compile(expression.replace("[[:blank:]]", r"[ \t]"))


def _edit() -> str:
    call = _compiled(_BEFORE).groups + 2
    names = "|".join(agents.IN_SHELL)
    return rf"s#({_BEFORE})({_PAST}({names}){_AFTER})#\1__cooee_wrap \{call}#"


def block(shell: str) -> str:
    common, each = (_FISH, _FISH_EACH) if shell == "fish" else (_POSIX, _POSIX_EACH)
    body = common.format(edit=shlex.quote(_edit()))
    return "\n".join([BEGIN, body, *map(each.format, agents.IN_SHELL), END])


def bash_login_block() -> str:
    return "\n".join([BEGIN, _FROM_BASHRC, END])


def would_wrap(definition: str, name: str) -> bool:
    return any(map(_compiled(_BEFORE + _PAST + name + _AFTER).match, definition.splitlines()))


def calls_function(alias: str, name: str) -> bool:
    return bool(_compiled(_BEFORE + name + _AFTER).match(alias))
