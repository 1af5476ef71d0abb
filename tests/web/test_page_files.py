import gzip
import json
import re

import pytest

from cooee.view import cards
from cooee.web import joining
from cooee.web.server import PAGE
from tests.support.phone import Phone, request

FILES = {str(it.relative_to(PAGE)): it.read_bytes() for it in PAGE.rglob("*") if it.is_file()}


def test_the_document_has_every_style_and_module_and_each_line_maps_to_its_own():
    joined = joining.join(FILES)
    assert all(FILES[name].decode() in joined.html for name in FILES if name.endswith(".css"))
    script = re.search(r'<script type="module">(.*)</script>', joined.html, re.DOTALL)[1].split(
        "\n"
    )
    unused = {name for name in FILES if name.endswith(".js")}
    for section in json.loads(joined.source_map)["sections"]:
        unused.remove(name := section["map"]["sources"][0])
        lines = FILES[name].decode().splitlines()
        assert section["map"]["mappings"].count(";") == len(lines)
        for line, served in zip(lines, script[section["offset"]["line"] :], strict=False):
            assert served == line.removeprefix("export ") or re.match(r"import |} from ", line)
    assert unused == {"sw.js", "net/records.js"}


def test_the_page_and_the_view_have_the_same_words_for_a_tag():
    table = re.search(r"const TAGS = \{(.*?)\}", FILES["inbox/detail.js"].decode(), re.DOTALL)[1]
    assert dict(re.findall(r'(\w+): "(.*?)"', table)) == cards._TAGS


@pytest.mark.parametrize(
    "source",
    [
        "export let count = 0;",
        "export default 1;",
        'import * as dom from "./ui/dom.js";',
        'import { h as make } from "./ui/dom.js";',
        'import { itself } from "./main.js";',
        'const tag = "</SCRIPT>";',
    ],
)
def test_a_module_that_would_mean_something_else_when_joined_is_refused(source):
    with pytest.raises(ValueError, match=r"main\.js"):
        joining.join(FILES | {"main.js": source.encode()})


def test_the_document_is_compressed_for_who_takes_that_and_is_not_sent_twice(cooee):
    page = Phone(cooee).page
    plain = request(page, "GET", **{"Accept-Encoding": "br, gzip;q=0.0"})[1]
    _, packed, headers = request(page, "GET", **(takes := {"Accept-Encoding": "gzip, br"}))
    assert gzip.decompress(packed) == plain == joining.join(FILES).html.encode()
    assert request(page, "GET", **takes, **{"If-None-Match": headers["ETag"]})[0] == 304
    assert request(page + "main.js", "GET")[1] == FILES["main.js"]
