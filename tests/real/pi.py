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
    if (kind === "choose") return { block: true, reason: `Chose ${await ctx.ui.select(words[0], words.slice(1))}` };
  });
  pi.on("session_start", () => { if (fs.existsSync("scribble")) pi.appendEntry("scribble", {}); });
  pi.on("session_before_switch", ({ reason }) => ({ cancel: fs.existsSync(`cancel-${reason}`) }));
  pi.on("before_agent_start", async () => { if (fs.existsSync("slow-start")) await fs.promises.readFile("slow-start"); });
  pi.on("session_before_compact", async () => { await fs.promises.readFile("slow-compact"); return { cancel: true }; });
  pi.registerCommand("dialog", { handler: async (_, ctx) => {
    fs.promises.readFile("gate").then(() => pi.sendUserMessage("/bg", { expandPromptTemplates: true }));
    await ctx.ui.confirm("A dialog", "of another extension");
  } });
}
"""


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
        models = [{"id": "mock"}, {"id": "mock-thinker", "reasoning": True}]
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

    def files(self):
        return sorted(self.folder.glob("sessions/*/*.jsonl"))

    def guarded(self, command):
        return shell(f"{command} # guarded")

    def question(self, text, options):
        return shell("true # " + "|".join(["choose", text, *options]))

    def allow_at(self, terminal):
        terminal.shows("Run this?")
        terminal.type("\r")
