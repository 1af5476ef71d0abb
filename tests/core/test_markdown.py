from hypothesis import given
from hypothesis import strategies as st

from cooee.core.display.markdown import tree

TAGS = "p h1 h2 h3 h4 h5 h6 ul ol li blockquote pre code em strong s a br hr table thead tbody tr th td"


def elements(nodes):
    for node in nodes:
        if isinstance(node, dict):
            yield node
            yield from elements(node["children"])


def test_html_scripts_and_images_stay_text():
    (paragraph,) = tree("<script>x</script> [a](javascript:b) [c](mailto:d) ![e](http://f/g.png)")
    assert "".join(paragraph["children"]) == "<script>x</script> [a](javascript:b) c [image: e]"


def test_lists_code_and_links_keep_their_form():
    found = list(elements(tree("3. [a](https://b.example)\n4. `c`\n\n```\n<d>\n```")))
    assert [each["tag"] for each in found] == ["ol", "li", "a", "li", "code", "pre", "code"]
    assert (found[0]["start"], found[2]["href"]) == (3, "https://b.example")


@given(st.lists(st.sampled_from([*"[]()!<>*_~`|-#\n :", "http://a", "data:", "1. ", "x", "\n\n"])))
def test_only_known_elements_come_out(parts):
    for each in elements(tree("".join(parts))):
        assert each["tag"] in TAGS.split() and each.get("href", "http://").startswith("http://")
