import pytest

from cooee.core import landing
from cooee.core.settings import Settings, apply


@pytest.mark.parametrize(
    "link",
    [
        "https://example.com/me/shop/pull/12",
        "https://example.com:8443/group/sub/shop/-/merge_requests/3",
        "https://example.com/me/shop/pull-requests/4",
    ],
)
def test_a_pull_requests_address_is_found_in_an_answer(link):
    assert landing.link_in(f"Unlike https://example.com/a/b/pull/1, see [this]({link}).") == link


def test_no_other_address_is():
    others = "https://example.com/me/shop/pull/new/branch javascript://x/y/pull/1"
    assert landing.link_in(f"{others} https://good.example@bad.example/a/pull/1") is None


def read(text, project=False):
    apply(settings := Settings(), "file", text.encode(), project=project)
    return settings


def test_a_repository_has_its_own_worktree_settings():
    it = read('[repository."~/Secret.Shop"]\nworktree.check = "make"\nworktree.fix_attempts = 11')
    assert it.repositories == {"~/Secret.Shop": {"worktree_check": "make"}}
    assert "from 0 to 10" in it.warnings[0] and it.env_allow is None


@pytest.mark.parametrize(
    ("text", "project", "told"),
    [
        ('[repository."/a"]\nworktree.check = "x"', True, "a project cannot"),
        ('worktree.check = "x"', True, "a project cannot"),
        ('[repository.shop]\nworktree.check = "x"', False, "names no repository"),
        ("repository = 1", False, "names no repository"),
        ('[repository."/a"]\nenv.deny = ["A"]', False, "only the basic variables"),
    ],
)
def test_a_slip_or_a_project_chooses_no_command(text, project, told):
    it = read(text, project)
    assert told in it.warnings[0]
    assert not it.worktree_check and not any(it.repositories.values())
