"""Keeping what users and agents wrote as text, whatever it holds."""

SHORTENED = "… [shortened]"

_CONTROLS = [*range(0x20), *range(0x7F, 0xA0)]
# Direction overrides can make a command read as another. Surrogates cannot be encoded.
_UNSHOWABLE = [*range(0x202A, 0x202F), *range(0x2066, 0x206A), 0x2028, 0x2029]
_VISIBLE = {code: f"\\x{code:02x}" for code in _CONTROLS if chr(code) not in "\n\t"}
_VISIBLE.update({code: f"\\u{code:04x}" for code in _UNSHOWABLE})


def visible(text: str) -> str:
    """`text` with anything that a terminal would act on spelled out. Lines and tabs stay."""
    if text.isprintable():
        return text
    return well_formed(text).replace("\r\n", "\n").translate(_VISIBLE)


def one_line(text: str) -> str:
    return " ".join(visible(text).split())


def well_formed(text: str) -> str:
    """`text` without lone surrogates, which JSON can carry and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def clean(text: str) -> str:
    """Text that may come from a file: no byte-order mark, and plain line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def without_invisibles(text: str) -> str:
    """Agents drop these before they look for a leading ! or /."""
    if text.isascii():
        return text
    from unicodedata import category  # only now, since every command imports this module

    return "".join(each for each in text if category(each) not in ("Cf", "Mn"))


def first_control(text: str, allowed: str = "") -> str | None:
    """The first character that would act as a key if `text` were typed."""
    found = [chr(code) for code in _CONTROLS if chr(code) not in allowed and chr(code) in text]
    return min(found, key=text.index, default=None)


def shorten(text: str, limit: int) -> str:
    """At most `limit` bytes of `text`, marked if any is left out."""
    if len(text) <= limit and text.isascii():
        return text
    data = text[: limit + 1].encode()
    if len(data) <= limit:
        return text
    return data[: limit - len(SHORTENED.encode())].decode(errors="ignore") + SHORTENED


def age(seconds: float) -> str:
    for unit, letter in ((86400, "d"), (3600, "h"), (60, "m")):
        if seconds >= unit:
            return f"{int(seconds // unit)}{letter}"
    return f"{max(0, int(seconds))}s"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
