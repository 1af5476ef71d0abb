"""The tests' own waits, since one that misses its moment fails a sound product."""


def test_a_wait_sees_what_no_event_announces(cooee):
    terminal = cooee.terminal(program="cat")
    for waiter in (cooee, terminal):
        looks = iter([False, False, False, False, True])
        waiter.until(looks.__next__)
        assert not list(looks)
