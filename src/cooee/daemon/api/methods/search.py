"""Methods that search every prompt and answer."""

import asyncio
from typing import Annotated

from msgspec import Meta

from cooee.core import limits, records
from cooee.core.display.rows import describe
from cooee.core.errors import CooeeError
from cooee.core.search import Query
from cooee.daemon.api.methods.table import Call, Params, method
from cooee.daemon.rows import of_session

_HOST_WAIT = 3.0
_ROW_LEAD = 10  # characters before the match


class Words(Params):
    words: str


class Filter(Words):
    open: str | None = None


class Search(Words):
    limit: Annotated[int, Meta(ge=1, le=limits.HITS)] = 20
    each_session: bool = False


@method("session/search")
async def search(call: Call, params: Search) -> records.Hits:
    """The turns whose prompt and answer have all the `words`, newest first, on every machine. With
    `each_session`, only the newest of each session. While `indexing`, more may come: call again."""
    if not (query := Query(params.words)).beginnings:
        raise CooeeError("give a word to search for, with a letter or a digit in it")
    if not call.mirrors:
        return await _here(call, query, params)
    given = {"words": params.words, "limit": params.limit, "each_session": params.each_session}
    ours, theirs = await asyncio.gather(
        _here(call, query, params),
        call.services.hosts.ask_each("session/search", given, _HOST_WAIT),
    )
    found: records.Hits = ours
    for mirror, each in theirs.items():
        if each is None:
            why = "it does not answer, or has an older cooee"
            found["warnings"].append(f"{mirror.name} was not searched: {why}")
        else:
            found["hits"] += each["hits"]
            found["indexing"] |= each["indexing"]
    found["hits"] = sorted(found["hits"], key=lambda it: -it["started_at"])[: params.limit]
    return found


async def _here(call: Call, query: Query, params: Search) -> records.Hits:
    found, indexing = await call.services.searcher.find(query, params.limit, params.each_session)
    hits: list[records.Hit] = [
        {
            "session": each.session,
            "session_name": live.session.name,
            "snippet": each.line,
            "in_answer": each.in_answer,
            "started_at": each.started_at,
        }
        for each in found
        if (live := call.services.sessions.by_id.get(each.session))
    ]
    return {"hits": hits, "indexing": indexing, "warnings": []}


@method("view/search", public=False)
async def as_rows(call: Call, params: Filter) -> records.FoundRows:
    """The row of each session that has a hit, listed or not. That of the `open` one comes in any
    case, with no snippet, so that the next search does not close it."""
    result: records.Hits = {"hits": [], "indexing": False, "warnings": []}
    if (query := Query(params.words)).beginnings:
        wanted = Search(words=params.words, limit=limits.FOUND_ROWS, each_session=True)
        result = await search(call, wanted)
    snippets = {params.open: ""} if params.open else {}
    snippets |= {hit["session"]: query.brief(hit["snippet"], _ROW_LEAD) for hit in result["hits"]}
    found: list[records.FoundRow] = [
        {"row": describe(facts), "snippet": snippet}
        for session, snippet in snippets.items()
        if (facts := _facts(call, session))
    ]
    return {"found": found, "indexing": result["indexing"], "warnings": result["warnings"]}


def _facts(call: Call, session: str) -> records.RowFacts | None:
    if live := call.services.sessions.by_id.get(session):
        return of_session(call.services.asks, live)
    return next((it.row(it.entries[session]) for it in call.mirrors if session in it.entries), None)
