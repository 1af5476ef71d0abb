import json
import plistlib

import pytest

from cooee.agents.claude import policy
from cooee.system import managed_preferences

PROXY = {"https_proxy": "http://proxy.test"}


@pytest.fixture
def access(tmp_path, monkeypatch):
    monkeypatch.setattr(policy, "MANAGED_FOLDERS", [tmp_path / "etc"])
    monkeypatch.setattr(managed_preferences, "FOLDER", tmp_path / "mac")

    def given(files=(), env=(), arguments=()):
        for name, content in dict(files).items():
            (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            is_raw = isinstance(content, bytes)
            path.write_bytes(content if is_raw else json.dumps(content).encode())
        folders = str(tmp_path / "config"), str(tmp_path / "project/below")
        return policy.access(["claude", *arguments], *folders, dict(env))

    return given


@pytest.mark.parametrize(
    ("env", "upper", "lower"),
    [
        ({}, "127.0.0.1", "127.0.0.1"),
        ({"NO_PROXY": "a"}, "a,127.0.0.1", "a,127.0.0.1"),
        ({"NO_PROXY": "a", "no_proxy": "b, 127.0.0.1"}, "a,127.0.0.1", "b, 127.0.0.1"),
        ({"no_proxy": "*"}, "*", "*"),
    ],
)
def test_loopback_joins_the_hosts_that_the_user_exempts(access, env, upper, lower):
    assert access(env=PROXY | env).env == {"NO_PROXY": upper, "no_proxy": lower}
    assert access(env=env) == policy.Access()


def test_a_proxy_in_the_settings_counts_and_so_does_their_own_exemption(access):
    found = access({"config/settings.json": {"env": PROXY}})
    assert found.env and found.http_tools
    assert not access({"project/.claude/settings.json": {"env": {"NO_PROXY": "a"}}}).http_tools


@pytest.mark.parametrize(
    "name",
    [
        "etc/managed-settings.json",
        "etc/managed-settings.d/10.json",
        "config/remote-settings.json",
        "mac/com.anthropic.claudecode.plist",
    ],
)
def test_each_managed_source_is_read(access, name):
    settings = {"disableSideloadFlags": True, "allowedHttpHookUrls": []}
    found = access({name: plistlib.dumps(settings) if name.endswith("plist") else settings})
    assert not found.plugin and not found.http_hooks
    for damaged in (b"<plist><dict", b"[]", b"\xff", b'{"env": 3}'):
        assert access({name: damaged}) == policy.Access()


def test_only_the_last_managed_word_forbids_the_plugin(access):
    forbids, allows = {"disableSideloadFlags": True}, {"disableSideloadFlags": False}
    assert access({"config/settings.json": forbids}).plugin
    files = {"etc/managed-settings.json": forbids, "etc/managed-settings.d/a.json": allows}
    assert access(files).plugin


def test_settings_in_a_flag_can_limit_http_hooks(access):
    assert not access(arguments=["--settings", '{"allowedHttpHookUrls": []}']).http_hooks
    files = {"project/below/s.json": {"allowedHttpHookUrls": []}}
    assert not access(files, arguments=["--settings=s.json"]).http_hooks
