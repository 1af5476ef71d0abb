"""Rules about who may touch what, which import-linter cannot express."""

import ast
import re
from pathlib import Path

import cooee
from cooee import agents

SOURCE = Path(cooee.__file__).parent
LIFE = set(
    """process holder born ended stopping removing sleeping broken pause wake_at
    wake_failure restarts protocol_mismatch""".split()
)


def attributes(*folders):
    for path in (each for folder in folders for each in (SOURCE / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Attribute):
                yield str(path.relative_to(SOURCE)), node


def test_only_the_lifecycle_writes_a_sessions_life():
    writers = {
        path
        for path, node in attributes("core", "daemon", "agents")
        if node.attr in LIFE and isinstance(node.ctx, ast.Store)
    }
    assert writers == {"core/session/lifecycle.py"}


def test_no_adapter_touches_the_raw_session():
    assert [path for path, node in attributes("agents") if node.attr == "session"] == []


def test_no_agent_is_named_in_a_front_end_or_the_daemon():
    name = re.compile(rf"(?<![a-z])({'|'.join(agents.REAL)})(?![a-z])", re.IGNORECASE)
    folders = "cli", "view", "client", "daemon", "web", "holder"
    files = (each for folder in folders for each in (SOURCE / folder).rglob("*.*"))
    texts = (each for each in files if each.suffix not in (".pyc", ".png"))
    assert [str(path) for path in texts if name.search(path.read_text())] == []
