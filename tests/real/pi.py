import json
import shutil
from pathlib import Path

from tests.real.agent import Agent
from tests.support.model import call

# Stands for the user's other extensions: pi itself asks before nothing.
OTHER_EXTENSION = """
import fs from "node:fs";
export default function (pi) {
  pi.on("tool_call", async ({ input }, ctx) => {
    const [kind, ...words] = (input.command ?? "").split(" # ").at(-1).split("|");
    if (kind === "guarded" && !(await ctx.ui.confirm("Run this?", input.command)))
      return { block: true, reason: "The user said no" };
    if (kind === "late dialog") fs.promises.readFile("open").then(() => ctx.ui.confirm("Sure?", ""));
    if (kind === "choose") return { block: true, reason: `Chose ${await ctx.ui.select(words[0], words.slice(1))}` };
  });
  pi.on("session_start", () => { if (fs.existsSync("scribble")) pi.appendEntry("scribble", {}); });
  pi.on("session_before_switch", ({ reason }) => ({ cancel: fs.existsSync(`cancel-${reason}`) }));
  pi.on("before_agent_start", async () => { if (fs.existsSync("slow-start")) await fs.promises.readFile("slow-start"); });
  pi.on("session_before_compact", async () => { await fs.promises.readFile("slow-compact"); return { cancel: true }; });
  pi.registerCommand("dialog", { handler: async (_, ctx) => {
    fs.promises.readFile("send-bg").then(() => pi.sendUserMessage("/bg", { expandPromptTemplates: true }));
    await ctx.ui.confirm("A dialog", "of another extension");
  } });
}
"""

_GATE = """
export default function (pi) {
  pi.on("tool_call", async ({ input }, ctx) => {
    if (!(await ctx.ui.confirm("Run this?", input.command ?? input.path))) return { block: true, reason: "No" };
  });
}
"""

# Timers of 5 s or more that cooee's extension sets fall due only by the time in the file `now`.
_CLOCK = """
import fs from "node:fs";
export default function () {
  if (globalThis.heldTimers) return; // each switch of session loads an extension again
  const held = (globalThis.heldTimers = new Set());
  const real = globalThis.setTimeout;
  const folder = `${process.env.HOME}/.pi/agent`;
  let now = 0;
  globalThis.setTimeout = Object.assign((run, ms, ...more) => {
    if (!(ms >= 5000 && new Error().stack.split("\\n")[2].includes("/cooee/"))) return real(run, ms, ...more);
    const timer = real(run, 2 ** 30);
    held.add({ timer, run, due: now + ms });
    return timer;
  }, real);
  fs.watch(`${folder}/now`, { persistent: false }, () => {
    const text = fs.readFileSync(`${folder}/now`, "utf8");
    now = Math.max(now, Number(text) * 1000);
    for (const each of [...held].filter(({ timer, due }) => due <= now && !timer._destroyed)) {
      clearTimeout(each.timer);
      each.run();
    }
    fs.writeFileSync(`${folder}/reached ${text}`, "");
  });
}
"""


class Clock:
    """A fake one for the long timers of cooee's extension. Make it before pi starts."""

    def __init__(self, pi):
        self._folder, self._now = pi.folder, 0
        (pi.folder / "now").touch()
        (pi.folder / "extensions/clock.js").write_text(_CLOCK)

    def advance(self, terminal, seconds):
        self._now += seconds
        (self._folder / "now").write_text(str(self._now))
        terminal.until((self._folder / f"reached {self._now}").exists)


def shell(command, **more):
    return call("bash", command=command, **more)


class Pi(Agent):
    name = "pi"
    prompt_mark = "mock"

    def __init__(self, cooee, model):
        super().__init__(cooee, model)
        cooee.env["PI_OFFLINE"] = "1"
        self.folder = self.home / ".pi/agent"
        self.folder.mkdir(parents=True)
        Path(cooee.paths.state).mkdir(0o700, exist_ok=True)
        # pi caches compiled extensions by real path, so one test after another uses the same paths.
        for link in (self.folder / "extensions", Path(cooee.paths.shared)):
            shutil.rmtree(target := cooee.folder.parent / f"pi-{link.name}", ignore_errors=True)
            target.mkdir()
            link.symlink_to(target)
        (self.folder / "extensions/other.js").write_text(OTHER_EXTENSION)
        models = [
            {"id": "mock", "input": ["text", "image"]},
            {"id": "mock-thinker", "reasoning": True},
        ]
        provider = {
            "baseUrl": f"{model.url}/v1",
            "api": "openai-completions",
            "apiKey": "dummy",
            "models": models,
        }
        (self.folder / "models.json").write_text(json.dumps({"providers": {"mock": provider}}))
        self.settings()

    def settings(self, **more):
        settings = {"defaultProvider": "mock", "defaultModel": "mock", "quietStartup": True, **more}
        (self.folder / "settings.json").write_text(json.dumps(settings))

    def subscribe(self):
        self.settings(retry={"maxRetries": 1, "baseDelayMs": 1})

    def replace_with_idler(self):
        """From now on, `pi` is a program that only waits."""
        (program := self._cooee.folder / "bin/pi").unlink()
        program.write_text("#!/bin/sh\nexec cat\n")
        program.chmod(0o755)

    def files(self):
        return sorted(self.folder.glob("sessions/*/*.jsonl"))

    def ask_before_everything(self):
        (self.folder / "extensions/other.js").write_text(_GATE)
        self.guarded = shell

    def edit(self, path, old, new):
        return [call("edit", path=str(path), edits=[{"oldText": old, "newText": new}])]

    def guarded(self, command):
        return shell(f"{command} # guarded")

    def question(self, text, options):
        return shell("true # " + "|".join(["choose", text, *options]))

    def allow_at(self, terminal):
        terminal.shows("Run this?")
        terminal.type("\r")
