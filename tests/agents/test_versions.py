from cooee.agents import versions
from cooee.agents.description import Description

AGENT = Description("a", "", title="A", package="a-cli", oldest="2")


def test_a_program_that_fits_is_asked_once_and_again_when_it_changes(tmp_path):
    def install(version):
        (tmp_path / "a").write_text(f"#!/bin/sh\necho >> asked; echo a v{version}\n")
        (tmp_path / "a").chmod(0o755)

    def check():
        return versions.check(AGENT, "a", str(tmp_path), {"PATH": str(tmp_path)})

    assert check() is None  # it is not there
    install("10.0")
    assert (check(), check()) == (None, None)
    assert (tmp_path / "asked").read_text() == "\n"
    install("1.19.5")
    assert check().startswith("A 1.19.5 runs as a plain program")
