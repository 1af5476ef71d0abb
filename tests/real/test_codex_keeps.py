"""Codex loses no command, no output and no choice of model."""

from tests.support.model import call


def test_a_mistyped_command_a_jobs_first_line_and_a_model_through_a_wake(cooee, codex):
    codex.turn_off_animations()
    flags = "-m", "first", "-c", "model_reasoning_effort=low", "-s", "danger-full-access"
    chat = codex.chat(None, *flags)
    a_jobs_output_has_its_first_line(cooee, chat)
    a_mistyped_command_fails_and_the_next_runs(cooee, chat)
    the_model_that_was_picked_outranks_the_flags(cooee, chat)


def a_jobs_output_has_its_first_line(cooee, chat):
    finish = cooee.gate()
    command = "echo one; read _ < gate; echo two"
    chat.turn("leave it", call("exec_command", cmd=command, login=False, yield_time_ms=500))
    cooee.until(lambda: chat.record()["jobs"] == 1)
    [job] = cooee.json("job", "ls")
    assert cooee("job", "log", job["id"]) == "one"
    finish()
    cooee.until(lambda: chat.record()["jobs"] == 0)
    assert cooee("job", "log", job["id"]) == "one\ntwo"


def a_mistyped_command_fails_and_the_next_runs(cooee, chat):
    assert "no command /nonsense" in cooee.fails("send", "--raw", chat.id, "/nonsense a\nb c")
    cooee("send", "--raw", chat.id, "/model")
    cooee.shows(chat.id, "Select Model")


def the_model_that_was_picked_outranks_the_flags(cooee, chat):
    terminal = cooee.terminal("attach", chat.id)
    terminal.shows("Select Model")
    terminal.type("\r")
    terminal.shows("s session")
    terminal.type("\x1b[B")
    terminal.shows("› 2. Medium")
    terminal.type("s")
    terminal.shows(picked := "GPT-6.3-Astra medium ·")
    terminal.close()
    cooee("stop", chat.id)
    cooee("resume", chat.id)
    cooee.wait(chat.id, "idle")
    cooee.shows(chat.id, picked)
