"""The method table, which serves the socket, the web API and the generated reference."""

from cooee.daemon.api.methods import (  # noqa: F401 (each registers its methods)
    asks,
    attaching,
    changes,
    composer,
    conversations,
    daemon,
    groups,
    hosts,
    jobs,
    merging,
    notify,
    prompts,
    queue,
    review,
    rules,
    search,
    sessions,
    starting,
    steps,
    usage,
    view,
    web,
    worktrees,
)
from cooee.daemon.api.methods.table import METHODS

# All that a view-only device may call.
VIEWING = frozenset(
    """session/list session/get session/log session/peek session/wait session/counts ask/list
    ask/get process/list process/tail view/rows view/detail view/screen view/markdown device/get
    queue/list queue/get prompt/wait session/search view/search
    session/diff session/patch review/lines note/list
    device/subscribe device/forget session/turns view/changes session/steps usage/get
    group/compare view/comparison rule/list""".split()
)

__all__ = ["METHODS", "VIEWING"]
