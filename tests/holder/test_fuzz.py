"""Whole holders under random, well-formed output. COOEE_FUZZ=FIRST:LAST picks other seeds."""

import contextlib
import os
import re
from random import Random

import pytest

from cooee.holder import faults
from tests.holder import sequences
from tests.holder.rig import Rig
from tests.support.terminal import screen

SEEDS = range(*map(int, os.environ.get("COOEE_FUZZ", "0:40").split(":")))
SIZES = [(1, 1), (2, 1), (1, 5), (3, 2), (10, 4), (24, 6), (25, 6), (40, 8), (80, 5), (133, 3)]
KEYS = [b"a", b"\r", b"\x1b[D", b"\x1b", b"\x1b[200~", b"\x1b[?62c", b"\x1b[<0;1;1M"]


def exercise(rig, random):
    viewers = []
    for _ in range(40):
        match random.randrange(14):
            case 0:
                assert rig.peek(random.random() < 0.5, random.random() < 0.5)["type"] == "screen"
            case 1 if len(viewers) < 3:
                size = random.choice([None, *SIZES])
                viewers.append(rig.attach(size, read_only=random.random() < 0.3))
            case 2 | 3 if viewers:
                random.choice(viewers).resize(random.choice(SIZES))
            case 4 if viewers:
                random.choice(viewers).type(random.choice(KEYS))
            case 5 if viewers:
                viewers.pop(random.randrange(len(viewers))).tell(op="detach")
            case 6:
                rig.wait(random.choice([0.1, 1, 5]))
            case 7:
                guard = random.choice([{"draft": False}, {"draft": True}, {"screen": "word"}])
                assert rig.order(guard=guard, pastes=["a"]) != "unreadable"
            case 8:  # a flood
                rig.write(random.choice(sequences.TEXTS + sequences.DOUBTFUL).encode() * 1100)
            case _:
                data = sequences.output(random, 25)
                cut = random.randrange(len(data))
                rig.write(data[:cut])
                rig.write(data[cut:])
        rig.typed()
    assert rig.finish(7)[0] == 7


def test_no_output_causes_an_error(tmp_path):
    for seed in SEEDS:
        random = Random(seed)
        with (
            pytest.MonkeyPatch.context() as patch,
            contextlib.closing(Rig(tmp_path, patch, random.choice(SIZES))) as rig,
        ):
            exercise(rig, random)
            assert not faults._logged, f"seed {seed}"


def test_where_a_read_ends_makes_no_difference():
    for seed in SEEDS:
        data = re.sub(
            rb"\d{3,}b", b"99b", sequences.output(Random(seed), 60)
        )  # limited by the read
        whole, split = screen(data), screen()
        for at in range(len(data)):
            split.feed(data[at : at + 1])
        assert (split.styled(False), split.replies) == (whole.styled(False), whole.replies), seed
        whole.close()
        split.close()
