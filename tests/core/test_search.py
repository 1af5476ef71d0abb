import random

import pytest

from cooee.core import search
from cooee.core.display import families
from cooee.core.errors import CooeeError


def finds(words, text):
    query, terms = search.Query(words), set().union(*search.terms(text))
    is_indexed = all(any(term.startswith(it) for term in terms) for it in query.beginnings)
    return is_indexed and query.line(text) is not None


TEXT = "Moved getUserName and HTTPServer to src/auth_token.py on GitHub (C++). 修复数据库API连接 ログイン 로그인을 Größe"


@pytest.mark.parametrize(
    "words",
    """moved|MOV|getusername|UserName|user name|server http|auth_token.py|token|_token|src/auth
    |github|hub|c++|数据库|数据|库|接|API连接|据库api|グイン|로그인|größe""".split("|"),
)
def test_words_code_names_and_unspaced_scripts_are_found(words):
    assert finds(words, TEXT)


@pytest.mark.parametrize(
    "words", ["oved", "moved nothing", "库数", "auth.py", "c#", '"moved', "a OR b"]
)
def test_nothing_else_is(words):
    assert not finds(words, TEXT)


def test_a_word_is_found_wherever_a_long_text_is_cut():
    chance = random.Random(1)
    for at in range(2000, 2160):
        word = chance.choice(["parseConfigFileOfTheWholeProject", "数据库", "needle"])
        assert finds(word, " " * at + word + " x" * 200), (at, word)


def test_a_hit_shows_the_line_with_the_most_words():
    query = search.Query("test cache")
    assert query.line("Fix the cache", "The latest:\nA test of the \x1bcache\nDone") == (
        1,
        "A test of the \\x1bcache",
    )
    _, line = query.line("word " * 100 + "test cache " + "word " * 100)
    assert line.startswith("…word ") and line.endswith("…") and line.index("test") <= 31
    assert query.brief(line, 10).startswith("…word test cache")


def test_a_query_past_the_limits_is_refused():
    for words in ("x" * 1025, " ".join(map(str, range(17)))):
        with pytest.raises(CooeeError, match=r"limit|at most"):
            search.Query(words)


def test_a_family_stands_where_its_most_urgent_member_does():
    parents = {"c": "b", "x": None, "d": "a", "a": None, "b": "a", "orphan": "gone"}
    assert list(families.nested(parents).items()) == list(
        zip(["a", "b", "c", "d", "x", "orphan"], [0, 1, 2, 1, 0, 0], strict=True)
    )
    assert set(families.nested({"a": "b", "b": "a", "c": "c"})) == set("abc")
