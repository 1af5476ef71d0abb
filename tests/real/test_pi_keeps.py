"""pi's own example gate is the person's to answer, and its sleep loses nothing."""

import sys

from tests.real.agent import AGENTS
from tests.real.pi import shell

GATE = (
    AGENTS / "node_modules/@earendil-works/pi-coding-agent/examples/extensions/permission-gate.ts"
)
CHANGES = """
export default function (pi) {
  const command = (name, run) => pi.registerCommand(name, { handler: async (_, ctx) => {
    await run(ctx);
    ctx.ui.notify(`did ${name}`);
  } });
  command("switch", async (ctx) => {
    await pi.setModel(ctx.modelRegistry.find("mock", "mock-thinker"));
    pi.setThinkingLevel("high");
  });
  command("narrow", () => pi.setActiveTools(["read"]));
}
"""


def test_its_gate_a_mistyped_command_and_what_was_changed_before_a_sleep(cooee, pi, model):
    cooee.configure("hibernate_after_secs = 0.3")
    (pi.folder / "extensions/changes.js").write_text(CHANGES)
    (doomed := cooee.project / "doomed").mkdir()
    model.on("clear it", shell("rm -r doomed"))
    chat = pi.chat("clear it", "-e", str(GATE), "--model", "mock/mock", "--thinking", "off")
    [ask] = cooee.open_asks()
    terminal = cooee.terminal("attach", chat.id)
    terminal.shows("Allow?")

    other = cooee.sh(f"cooee answer {ask['id']} Yes; echo status $?; cat")
    cooee.shows(other, "status 1")
    assert "inside a session cannot" in cooee("peek", other) and doomed.exists()
    assert cooee("answer", ask["id"], "Yes") == "answered: Yes"
    cooee.until(lambda: chat.turns("outcome") == ["completed"])
    assert not doomed.exists()

    cooee.client.send(chat.id, "/nonsense", raw=True)  # which pi takes for a prompt
    cooee.until(lambda: chat.turns("prompt", "outcome")[1:] == [("/nonsense", "completed")])
    for name in ("switch", "narrow"):
        cooee.client.send(chat.id, f"/{name}", raw=True)
        terminal.shows(f"did {name}")
    pid = chat.record()["pid"]
    terminal.close()
    later = cooee.start(sys.executable, "-m", "cooee.agents.demo.program", "", agent="demo")
    cooee.until(lambda: cooee.client.session(later)["hibernated"])
    assert chat.record()["pid"] == pid  # its tools are in no file until its next turn

    chat.send("with fewer tools")
    cooee.until(lambda: chat.record()["hibernated"])
    chat.send("once woken")
    chat.reached_model("once woken")
    request = model.requests[-1]
    assert (request["model"], request["reasoning_effort"]) == ("mock-thinker", "high")
    assert len(request["tools"]) == 1
