"""Reading what a person gave as the answer to an ask."""

from collections.abc import Sequence

from cooee.core import limits
from cooee.core.asks.subjects import option_with
from cooee.core.errors import CooeeError
from cooee.core.model import Answer, Ask, Question
from cooee.core.records import Effect
from cooee.core.text import clean, count

_ALLOWS = {"y", "yes", "allow"}
_DENIES = {"n", "no", "deny"}


def read(
    ask: Ask,
    text: str | None = None,
    choices: Sequence[int] | None = None,
    answers: Sequence[Sequence[str]] | None = None,
) -> Answer:
    if ask.kind == "screen":
        raise CooeeError(f"only the terminal can answer this; run `cooee attach {ask.session}`")
    if [text, choices, answers].count(None) != 2:
        raise CooeeError("give one of: text, choices or answers")
    if answers is None and len(ask.questions) > 1:
        raise CooeeError(
            f"this ask has {len(ask.questions)} questions; answer them all with --answers, "
            'such as \'[["Red"], ["Ham", "Egg"]]\''
        )
    if choices is not None:
        answers = [[_option(ask.questions[0], number) for number in choices]]
    elif answers is None:
        answers = [[text or ""]]
    if len(answers) != len(ask.questions):
        raise CooeeError(f"give one list for each question: {count(len(ask.questions), 'list')}")
    picks = [
        _picks(question, given) for question, given in zip(ask.questions, answers, strict=True)
    ]
    shown = "; ".join(", ".join(each) for each in picks)
    limits.check_text("the answer", shown, limits.PROMPT)
    if ask.kind == "permission" and ask.questions[0].options:
        return _decision(ask, shown)
    return Answer(shown, picks)


def denial(ask: Ask, reason: str) -> Answer:
    """It denies even if the reason reads as a yes, since it was typed in the box for a denial."""
    if ask.kind != "permission" or not (option := option_with(ask, "deny")):
        raise CooeeError("only a permission with options can be denied with a reason; give text")
    limits.check_text("the reason", reason := clean(reason), limits.PROMPT)
    shown = f"{option}: {reason}" if reason.strip() else option
    return Answer(shown, [[option]], reason=reason.strip() and reason)


def _option(question: Question, number: int) -> str:
    if not question.options:
        raise CooeeError("this ask has no options; answer it with text")
    if not 1 <= number <= len(question.options):
        raise CooeeError(f"there is no option {number}; choose from 1 to {len(question.options)}")
    return question.options[number - 1]


def _picks(question: Question, given: Sequence[str]) -> list[str]:
    picks = list(dict.fromkeys(clean(each) for each in given))
    if not picks or not all(each.strip() for each in picks):
        raise CooeeError("the answer is empty; give text or a choice")
    if len(picks) > 1 and not question.multiple:
        raise CooeeError(f"{question.question[:80]!r} takes one answer, not {len(picks)}")
    return picks


def _decision(ask: Ask, text: str) -> Answer:
    """Only a clear yes allows. Any other text denies, and is the reason."""
    word, options = text.strip().casefold(), ask.questions[0].options
    named = [option for option in options if option.casefold() == word]
    effect: Effect | None = "allow_once" if word in _ALLOWS else "deny" if word in _DENIES else None
    if label := named[0] if named else effect and option_with(ask, effect):
        return Answer(label, [[label]])
    return denial(ask, text)
