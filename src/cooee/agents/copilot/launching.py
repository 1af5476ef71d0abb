"""Copilot's command line, and the plugin that it loads from the session's folder."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from cooee.agents import arguments
from cooee.agents.adapter import Launch, LaunchContext

_SOURCE = Path(__file__).parent / "extension"
# Copilot keeps the person's consent by the plugin's and the extension's names.
_PLUGIN = {"name": "cooee", "version": "1.0.0", "extensions": ["./extensions"]}
_EXTENSION = "plugin/extensions/cooee"
_INSTRUCTIONS = "cooee-instructions"
# `--experimental` would turn extensions on too, but writes itself into the person's settings.
_FEATURES, _INSTRUCTION_FOLDERS = (
    "COPILOT_CLI_ENABLED_FEATURE_FLAGS",
    "COPILOT_CUSTOM_INSTRUCTIONS_DIRS",
)

_VARIADIC = """--allow-tool --deny-tool --available-tools --excluded-tools --secret-env-vars
    --allow-url --deny-url""".split()
_KEEP_NOTHING = {"-p", "--prompt", "--acp", "--connect"}
_PICK = (
    "-i --interactive --fleet -r --resume --continue --session-id -n --name -w --worktree".split()
)
_ALSO_SETS = {"--mode": ["--plan", "--autopilot"]}
_ALLOW_ALL = """--allow-all --yolo --allow-all-tools --allow-all-paths --allow-all-urls
    --assisted-approval""".split()
_SETTINGS = "settings.json", "settings.local.json", "config.json"


def launch(context: LaunchContext, wait: float) -> Launch:
    folder, (program, *rest) = context.folder, context.command
    config = {
        "mailbox": context.mailbox,
        "token": context.token,
        "wait": wait,
        "output": f"{folder}/output",
    }
    files = {f"{_EXTENSION}/{it.name}": it.read_text("utf-8") for it in _SOURCE.glob("*.mjs")}
    files[f"{_EXTENSION}/config.json"] = json.dumps(config)
    files["plugin/plugin.json"] = json.dumps(_PLUGIN)
    # A session that was started from inside another has that one's folder.
    folders = [
        it for it in _listed(context.env, _INSTRUCTION_FOLDERS) if Path(it).name != _INSTRUCTIONS
    ]
    if context.instruction:
        folders.append(f"{folder}/{_INSTRUCTIONS}")
        files[f"{_INSTRUCTIONS}/.github/instructions/cooee.instructions.md"] = (
            f'---\napplyTo: "**"\n---\n{context.instruction}\n'
        )
    env = {
        _FEATURES: ",".join(dict.fromkeys([*_listed(context.env, _FEATURES), "EXTENSIONS"])),
        _INSTRUCTION_FOLDERS: ",".join(folders),
    }
    return Launch([program, "--plugin-dir", f"{folder}/plugin", *rest], env, files)


def _listed(env: Mapping[str, str], name: str) -> list[str]:
    return [each for each in env.get(name, "").split(",") if each]


def resumed(
    original: list[str], conversation: str | None, chosen: Mapping[str, str], narrowed: bool
) -> list[str] | None:
    """`chosen` has the flags for what the person has changed since the start. With `narrowed` they
    have gone back to approving by hand, which the first flags must not undo."""
    found = arguments.flags(original[1:], (), _VARIADIC)  # Copilot takes no word without a flag
    if arguments.names(found) & _KEEP_NOTHING:
        return None
    replaced = [each for flag in chosen for each in (flag, *_ALSO_SETS.get(flag, ()))]
    return [
        original[0],
        *arguments.without(found, {*_PICK, *replaced, *(_ALLOW_ALL if narrowed else ())}),
        *(f"{flag}={value}" for flag, value in sorted(chosen.items()) if value),
        *([f"--resume={conversation}"] if conversation else []),
    ]


def may_be_sandboxed(command: list[str], cwd: str, home: str) -> bool:
    """In doubt it may: a rule that is made from a command with no sandbox allows more."""
    folders = Path(home), *(it / ".github/copilot" for it in (Path(cwd), *Path(cwd).parents))
    try:
        paths = (it / name for it in folders for name in _SETTINGS if (it / name).is_file())
        texts = (path.read_text(errors="replace") for path in paths)
        return "--sandbox" in command or any(map(_turns_sandbox_on, texts))
    except OSError:
        return True


def _turns_sandbox_on(settings: str) -> bool:
    """They may have comments, and so are not read as JSON."""
    return bool(re.search(r'enabled"\s*:\s*true', settings.partition('"sandbox')[2]))
