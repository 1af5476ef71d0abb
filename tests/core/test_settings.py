import pytest

from cooee.core.settings import Settings, apply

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
    "text", ['env.deny = "KEY"', 'env.denny = ["KEY"]\nenv.allow = ["*"]', '[env]\ndeny = ["KEY"']
)
def test_a_slip_in_the_environment_rules_lets_nothing_through(text):
    settings = read(text)
    assert settings.env_allow == [] and "only the basic variables" in settings.warnings[0]


def test_a_project_sets_only_what_is_harmless():
    settings = read(f"left_arrow_opens_agents = false\n{GOOD}", project=True)
    assert settings == Settings(left_arrow_opens_agents=False, warnings=settings.warnings)
    assert len(settings.warnings) == 2
