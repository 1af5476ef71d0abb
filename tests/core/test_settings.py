import pytest

from cooee.core.environment import for_session
from cooee.core.settings import KEYS, Settings, apply

GOOD = 'detach_key = "ctrl-q"\n[env]\ndeny = ["AWS_*"]\n'


def read(data, project=False):
    settings = Settings()
    apply(settings, "the.toml", data if isinstance(data, bytes) else data.encode(), project=project)
    return settings


@pytest.mark.parametrize(
    "data",
    [
        "\ufeff" + GOOD,
        GOOD.replace("\n", "\r\n"),
        GOOD.replace("\n", "\r"),
        GOOD.encode("utf-16"),
        GOOD.replace(" ", "\xa0\u200b"),
    ],
)
def test_any_way_of_saving_reads_the_same(data):
    assert read(data) == Settings(detach_key="ctrl-q", env_deny=["AWS_*"])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("detach_keys = 1", "did you mean detach_key?"),
        ('left_arrow_opens_agents = "no"', "must be true or false"),
        ("left_arrow_opens_agents = {a = 1}", "must be true or false"),
    ],
)
def test_a_wrong_key_or_value_is_named_and_the_rest_applies(line, words):
    settings = read(f"{line}\n{GOOD}")
    [warning] = settings.warnings
    assert warning.startswith("the.toml: ") and words in warning
    assert (settings.detach_key, settings.env_allow) == ("ctrl-q", None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('env.deny = "KEY"', "must be a list"),
        ('env.denny = ["KEY"]\nenv.allow = ["*"]', "did you mean env.deny?"),
        ('[env]\ndeny = ["KEY"', "not TOML"),
        ('[ENV]\ndeny = ["KEY"', "not TOML"),
        ('env_deny = ["KEY"]', "did you mean env.deny?"),
        (
            '[notify]\nenv.deny = ["KEY"]',
            "'notify.env.deny' is not a setting (did you mean env.deny?)",
        ),
        ('[worktree]\ndeny = ["KEY"]', "'worktree.deny' is not a setting"),
        ('[environment]\nremove = ["KEY"]', "is not a setting"),
        ('[evn]\ndney = ["KEY"]', "is not a setting"),
        ('secrets = ["KEY"]', "is not a setting"),
        ('[[env]]\ndeny = ["KEY"]', "is not a setting"),
        ('[env]\ndeny = ["KEY"]\n[Env]\ndeny = ["OTHER"]', "set twice"),
        *(
            (
                f"env.deny = [{pattern!r}]\nenv.allow = ['*']",
                f"{pattern!r} in env.deny can name no variable",
            )
            for pattern in (
                "AWS_*, GITHUB_TOKEN",
                "KEY ",
                "$KEY",
                "KEY=1",
                "AWS_.*",
                "^KEY",
                "AWS_%",
                "A|B",
                "[A",
                "",
            )
        ),
    ],
)
def test_a_slip_in_the_environment_rules_lets_nothing_through(text, cause):
    [warning] = (settings := read(text)).warnings
    assert settings.env_allow == [] and cause in warning and "only the basic variables" in warning


def test_other_letter_case_and_dashes_read_as_meant():
    text = 'Detach-Key = "ctrl-q"\n[Env]\nDENY = ["aws.*", "github-token", "K[0-9]"]\n[notify]\nshow-text = false'
    settings = read(text)
    assert (settings.warnings, settings.detach_key, settings.notify_show_text) == (
        [],
        "ctrl-q",
        False,
    )
    env = dict.fromkeys(("AWS_KEY", "GITHUB_TOKEN", "K1", "EDITOR"), "x")
    assert set(for_session(env, settings.env_allow, settings.env_deny)) == {"EDITOR", "TERM"}


@pytest.mark.parametrize(
    "text",
    [
        "show-text = false",
        "[notify]\nshow_txt = false",
        "notify.hide_text = true",
        'notify.show_text = "no"',
        "[notify]\nshow_text = False",
    ],
)
def test_a_slip_about_the_text_of_alerts_shows_none(text):
    settings = read(text)
    assert not settings.notify_show_text and "alerts hold no text" in settings.warnings[0]


@pytest.mark.parametrize("name", sorted(set(KEYS) - {"env.allow", "env.deny", "notify.show_text"}))
def test_a_slip_in_any_other_setting_shuts_nothing_off(name):
    for text in (f"{name} = 1979-05-27", f"{name}x = 1"):
        settings = read(text)
        assert (len(settings.warnings), settings.env_allow, settings.notify_show_text) == (
            1,
            None,
            True,
        )


def test_a_project_sets_only_what_is_harmless():
    settings = read(f"left_arrow_opens_agents = false\n{GOOD}", project=True)
    assert settings == Settings(left_arrow_opens_agents=False, warnings=settings.warnings)
    assert len(settings.warnings) == 2


def test_presets_keep_their_names_and_only_the_user_sets_them():
    text = b"""[presets]
Big-One = ["claude", "--model", "opus"]
tokens = []
"a b" = ["x"]
"""
    apply(settings := Settings(), "f", text)
    assert settings.presets == {"Big-One": ["claude", "--model", "opus"]}
    assert len(settings.warnings) == 2 and settings.env_allow is None
    apply(settings, "f", text + b'env.deny = ["AWS_*"]')
    assert settings.env_allow == []
    apply(settings := Settings(), "f", text, project=True)
    assert not settings.presets and "a project cannot set presets" in settings.warnings[0]
