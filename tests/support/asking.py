"""A stand-in agent for the demo's adapter. It takes each prompt for a command, asks whether it may
run that, and ends its turn with the answer."""

import subprocess
import sys

from cooee.agents.demo import program


def repository(folder):
    folder.mkdir(exist_ok=True)
    git(folder, "init", "-q")
    git(folder, "commit", "--allow-empty", "-qm", "First")
    return folder


def git(folder, *arguments):
    who = "-c", "user.name=t", "-c", "user.email=t@example.com"
    env = {"PATH": "/usr/bin:/bin"}
    subprocess.run(["git", *who, *arguments], cwd=folder, env=env, check=True, capture_output=True)


def start(cooee, name, command=None, **options):
    return cooee.start(sys.executable, __file__, agent="demo", name=name, prompt=command, **options)


if __name__ == "__main__":

    def ask(stage, command):
        command, _, reason = command.partition(" because ")
        question = f"Run this command? {reason}".strip()
        return stage.ask("permission", question, ["Allow once", "Deny"], command, "command")

    program.tty.setcbreak(0)
    print("\x1b[?2004h", end="")
    program._tell("ready")
    while True:
        program._tell("prompt", text=(prompt := program._read_prompt()))
        program._tell("answer", text=ask(program.Stage(0), prompt))
