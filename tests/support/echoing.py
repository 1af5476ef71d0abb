"""A stand-in agent for the demo's adapter. It runs a prompt that begins with `$ ` in a shell, and
answers with the output. It answers any other with that same text."""

import sqlite3
import subprocess
import sys
from contextlib import closing

from cooee.agents.demo import program
from cooee.client import connection

COMMAND = f"--agent demo -- {sys.executable} {__file__}"


def start(cooee, name, prompt=None, **options):
    return cooee.start(sys.executable, __file__, agent="demo", name=name, prompt=prompt, **options)


def long_ago(cooee, name, *prompts):
    """A session that has had these turns, and ended too long ago to be listed."""
    session = start(cooee, name)
    for prompt in prompts:
        cooee.client.send_and_wait(session, prompt)
    cooee.client.stop(session)
    connection.stop_daemon(cooee.paths)
    with closing(sqlite3.connect(cooee.paths.store)) as db, db:
        aged = "json_set(data, '$.ended_at', 1, '$.changed_at', 1)"
        db.execute(f"UPDATE sessions SET data = {aged} WHERE id = ?", (session,))
    cooee.start_daemon()


def family(cooee):
    """A parent that is done, with a child that works and one that asks."""
    script = "cooee run --name worker -- cat; cooee run --name asker -- cooee ask Which?"
    cooee.client.first_answer(start(cooee, "lead", f"$ {script}"))
    cooee.open_asks()


if __name__ == "__main__":
    program.tty.setcbreak(0)
    print("\x1b[?2004hReady")
    program._tell("ready")
    while True:
        program._tell("prompt", text=(text := program._read_prompt()))
        if text.startswith("$ "):
            text = subprocess.getoutput(text[2:])
        program._tell("answer", text=text)
