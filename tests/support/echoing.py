"""A stand-in agent for the demo's adapter. It runs a prompt that begins with `$ ` in a shell, and
answers with the output. It answers any other with that same text."""

import subprocess
import sys

from cooee.agents.demo import program

COMMAND = f"--agent demo -- {sys.executable} {__file__}"


def start(cooee, name, prompt=None, **options):
    return cooee.start(sys.executable, __file__, agent="demo", name=name, prompt=prompt, **options)


if __name__ == "__main__":
    program.tty.setcbreak(0)
    print("\x1b[?2004hReady")
    program._tell("ready")
    while True:
        program._tell("prompt", text=(text := program._read_prompt()))
        if text.startswith("$ "):
            text = subprocess.getoutput(text[2:])
        program._tell("answer", text=text)
