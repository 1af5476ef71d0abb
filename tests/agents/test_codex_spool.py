from cooee.agents.codex.launcher import spool


def test_a_commands_output_keeps_its_offsets_and_drops_all_but_the_newest(tmp_path):
    kept, lines = 1 << 16, [f"{number:099}\n" for number in range(10_000)]
    for line in lines:
        spool({"folder": str(tmp_path), "kept": kept}, {"itemId": "../call", "delta": line})
    data, whole = (tmp_path / "call").read_bytes(), "".join(lines).encode()
    assert len(data) == len(whole) and data[-kept:] == whole[-kept:]
    assert len(data.lstrip(b"\0")) < 3 * kept
