"""Ties the steps of the contract tests to the table of what works for which agent."""

SHOWN, ABSENT = set(), set()


def _noting(found):
    def note(*features):
        found.update(features)
        return lambda step: step

    return note


shows = _noting(SHOWN)  # the step fails if one of these does not work
shows_absent = _noting(ABSENT)  # it is for an agent that lacks this, and fails if that is not so
