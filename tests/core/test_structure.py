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


def test_no_agents_folder_is_imported_by_another_or_by_what_they_share():
    found = set()
    for path in (SOURCE / "agents").rglob("*.py"):
        own = path.relative_to(SOURCE / "agents").parts[0]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = (f"{getattr(node, 'module', '')}.{it.name}" for it in node.names)
                reached = re.findall(r"cooee\.agents\.(\w+)", " ".join(names))
                found |= {own for it in reached if it != own and (SOURCE / "agents" / it).is_dir()}
    assert found == {"__init__.py"}  # the registry
