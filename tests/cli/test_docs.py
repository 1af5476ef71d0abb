import re

from cooee.core.settings import KEYS
from scripts import reference


def test_the_reference_pages_are_current():
    for path, text in reference.pages():
        assert path.read_text() == text, "run `make docs`"


def test_every_setting_is_documented():
    page = (reference.DOCS / "settings.md").read_text()
    assert set(re.findall(r"(?m)^\| `([a-z_.]+)` \|", page)) == set(KEYS)


def test_links_lead_somewhere():
    for page in (*reference.DOCS.parent.glob("*.md"), *reference.DOCS.glob("*.md")):
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_every_source_file_that_a_page_names_exists():
    root = reference.DOCS.parent
    for page in (*root.glob("*.md"), *reference.DOCS.glob("*.md")):
        for name in re.findall(r"`([a-z_]+/[a-z_/]+\.(?:py|js))`", page.read_text()):
            assert (root / name).exists() or (root / "src/cooee" / name).exists(), (page.name, name)
