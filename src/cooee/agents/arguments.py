"""Telling an agent's flags from its prompt, so that it can be resumed with the flags alone."""

from collections.abc import Container

Flags = list[list[str]]  # each a flag and its values


def flags(arguments: list[str], switches: Container[str], variadic: Container[str] = ()) -> Flags:
    """A flag that is not known takes one value, if one follows."""
    found: Flags = []
    takes = False
    for word in arguments:
        if word == "--":
            break
        if word.startswith("-") and not (takes and len(found[-1]) == 1 and " " in word):
            found.append([word])
            takes = word not in switches and "=" not in word
        elif takes:
            found[-1].append(word)
            takes = found[-1][0] in variadic
    return found


def names(found: Flags) -> set[str]:
    return {each[0].partition("=")[0] for each in found}


def without(found: Flags, unwanted: Container[str]) -> list[str]:
    return [word for each in found if each[0].partition("=")[0] not in unwanted for word in each]
