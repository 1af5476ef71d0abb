from hypothesis import given
from hypothesis import strategies as st

from cooee.core.display.markdown import tree

TAGS = "p h1 h2 h3 h4 h5 h6 ul ol li blockquote pre code em strong s a br hr table thead tbody tr th td"


def elements(nodes):
    for node in nodes:
        if isinstance(node, dict):
            yield node
            yield from elements(node["children"])


def text(nodes):
    return "".join(each if isinstance(each, str) else text(each["children"]) for each in nodes)


def test_html_scripts_and_images_stay_text():
    (paragraph,) = tree("<script>x</script> [a](javascript:b) [c](mailto:d) ![e](http://f/g.png)")
    assert text([paragraph]) == "<script>x</script> [a](javascript:b) c (d) [image: e]"
    assert [each["tag"] for each in elements([paragraph])] == ["p", "code"]


def test_a_bare_address_is_a_link_and_a_file_name_is_not():
    addresses = ["http://localhost:3000/a/__init__.py", "https://b.example/c_(d)", "http://e.test"]
    found = tree("See {}, ({}), `{}`, `http://$HOST` and setup.py.".format(*addresses))
    assert [each["href"] for each in elements(found) if each["tag"] == "a"] == addresses
    found = tree("**http://a.test**, [http://b.test](http://c.test)")
    assert [each.get("href") for each in elements(found)] == [
        *(None, None, "http://a.test"),
        "http://c.test",
    ]


def test_a_link_to_a_file_keeps_its_path_once():
    found = tree("[the **parser**](src/my%20a.py#L3), [`b.py`](b.py), [c](/x/c.py:12), [up](#top)")
    assert text(found) == "the parser (src/my a.py#L3), b.py, c (/x/c.py:12), up"


def test_lists_code_and_links_keep_their_form():
    found = list(elements(tree("3. [a](https://b.example)\n4. `c`\n\n```\n<d>\n```")))
    assert [each["tag"] for each in found] == ["ol", "li", "a", "li", "code", "pre", "code"]
    assert (found[0]["start"], found[2]["href"]) == (3, "https://b.example")


@given(st.lists(st.sampled_from([*"[]()!<>*_~`|-#\n :", "http://a", "data:", "1. ", "x", "\n\n"])))
def test_only_known_elements_come_out(parts):
    for each in elements(tree("".join(parts))):
        assert each["tag"] in TAGS.split() and each.get("href", "http://").startswith("http://")
