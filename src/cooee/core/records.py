"""What the API returns. The field names are public, but for records that say otherwise.

These are also a stored format and one between machines: a host's rows arrive in it, from any
version, and are kept in the store. `record_versions.py` says what a change here must take care of.
`make docs` writes the page's types from this file.
"""

from typing import Literal, TypedDict

State = Literal["working", "waiting", "done", "idle", "failed", "stopped", "unknown"]
AskKind = Literal["permission", "question", "screen", "next_step", "failure"]
AskState = Literal["open", "delivering", "answered", "unconfirmed", "withdrawn"]
Effect = Literal["allow_once", "allow_lasting", "deny"]
DetailFormat = Literal["text", "command", "diff", "markdown"]
Origin = Literal["person", "agent", "job"]
JobOrigin = Literal["background", "user_backgrounded", "auto_backgrounded"]
JobState = Literal["running", "exited", "killed", "lost"]
Outcome = Literal["running", "completed", "joined", "interrupted", "failed", "unknown"]
FailureKind = Literal["usage_limit", "rate_limit", "outage", "login", "context", "other"]
JobOwner = Literal["agent", "cooee"]
SendStatus = Literal["submitted", "queued"]
StepKind = Literal["text", "tool", "subagent", "notice"]
StepState = Literal["running", "done", "failed", "stopped", "unknown"]
Group = Literal["needs_input", "working", "done"]
# A list's heading. Unlike a group it crosses to no other version, which may not know a new one.
Section = Literal["needs_input", "review", "working", "queued", "done"]
TreeStatus = Literal["empty", "uncommitted", "ready", "in_progress", "conflicts", "merged"]
CheckState = Literal["running", "passed", "failed"]
Unseen = Literal["done", "failed"]
# "command": a prompt that begins with ! or / is the agent's own command. "keys": raw keys.
# "ctrl_c" is the interrupt of a program that has no turns.
Action = Literal[
    "prompt",
    "command",
    "images",
    "attach",
    "keys",
    "interrupt",
    "ctrl_c",
    "stop",
    "resume",
    "start",
    "remove",
    "merge",
    "mend",
    "pull_request",
]


class Overlap(TypedDict):
    session: str
    name: str
    files: list[str]  # the first few that both have changed
    more: int


class Worktree(TypedDict):
    path: str
    branch: str
    continued: bool  # the branch was there before, and stays when the session goes
    files: int | None
    added: int | None
    removed: int | None
    base: str | None  # the branch that it came from, or else the commit
    status: TreeStatus | None
    under_way: str | None  # such as "rebase"
    conflicts: list[str]  # the first few files
    more_conflicts: int
    overlaps: list[str]
    shared_files: list[Overlap]  # one for each of `overlaps`
    check: CheckState | None
    pull_request: str | None  # its address
    stale: bool  # its turn has ended, and these figures are from before that
    trouble: str | None  # why it has no status, or may have the wrong one


class Mark(TypedDict):
    """Something to know about a worktree. Not public."""

    word: str
    text: str
    tone: Literal["bad", "attention", "working", "good", "muted"]


class Failure(TypedDict):
    kind: FailureKind
    message: str
    retry_at: float | None


class Stall(TypedDict):
    since: float  # the last step, or the job's last output
    job: str | None  # its command. Null for the turn


class Usage(TypedDict):
    input_tokens: int | None
    output_tokens: int | None
    context_percent: int | None
    cost_usd: float | None


class PlanLimit(TypedDict):
    agent: str
    host: str | None
    window: str
    used_percent: float
    resets_at: float | None
    reported_at: float


class UsageSum(TypedDict):
    day: str
    agent: str
    repository: str | None
    host: str | None
    input_tokens: int
    output_tokens: int
    cost_usd: float | None


class UsageReport(TypedDict):
    sums: list[UsageSum]
    limits: list[PlanLimit]
    warnings: list[str]


class Waits(TypedDict):
    """Of a start that is queued. The session's `note` says why."""

    order: int  # on each machine, the lowest goes first
    after: list[str]  # the sessions that it follows
    blocked: bool  # one of those has failed or is gone


class Session(TypedDict):
    id: str
    name: str
    agent: str
    state: State
    cwd: str
    pid: int | None
    holder_pid: int | None
    exit_code: int | None
    terminal: int
    conversation: str | None
    origin: str
    hibernated: bool
    host: str | None
    reachable: bool
    command: list[str]
    summary: str
    note: str | None
    queued: int
    held: int
    in_turn: bool
    jobs: int
    stalls: list[Stall]
    pinned: bool
    parent: str | None  # the session from inside which it was started
    waits: Waits | None  # until it begins, its state is `unknown`
    repository: str | None
    worktree: Worktree | None
    group: str | None  # the same for those that were given one task, until one is kept
    failure: Failure | None
    model: str | None
    usage: Usage
    limits: list[PlanLimit]
    created_at: float
    changed_at: float


class Started(Session):
    warnings: list[str]


class Question(TypedDict):
    question: str
    options: list[str]
    hints: list[str]
    multiple: bool
    only_options: bool


class Offer(TypedDict):
    """The rule that can be made from a permission."""

    command: str | None  # null for edits
    prefix: str | None  # a shorter one that would cover it too
    suggested: bool  # the person has allowed the same twice before


class Rule(TypedDict):
    id: str
    repository: str
    command: str | None  # null for edits inside each session's own worktree
    prefix: bool
    sandboxed: bool  # it covers only what a sandbox holds
    expires_at: float | None
    uses: int
    host: str | None


class Ask(TypedDict):
    id: str
    session: str | None
    session_name: str | None
    kind: AskKind
    source: str
    tag: str | None
    question: str
    detail: str
    detail_format: DetailFormat
    shortened: bool
    options: list[str]
    effects: list[Effect | None]
    offer: Offer | None
    questions: list[Question]
    state: AskState
    answer: str | None
    answered_by: str | None
    answered_on: str
    withdrawal: str
    cause: str | None
    same: list[str]  # the open asks that are identical to it. Only `ask/list` and `ask/get` fill it
    elapsed_seconds: int


class Step(TypedDict):
    number: int
    kind: StepKind
    text: str
    state: StepState
    result: str | None
    nested: bool  # a subagent took it
    started_at: float
    ended_at: float | None


class Steps(TypedDict):
    turn: int
    steps: list[Step]
    cursor: int
    fresh: bool
    more: bool
    thinking_since: float | None


class Turn(TypedDict):
    prompt: str
    images: int
    origin: Origin
    answer: str | None
    prose: str | None
    card: Ask | None
    outcome: Outcome
    started_at: float
    ended_at: float | None
    steps: list[Step] | None  # null unless they were asked for
    afterwards: list[str]  # each ! or / command that was sent next, and each switch of conversation


class Turns(TypedDict):
    """A stretch of a session's log. Not public."""

    session: str  # its id, which unlike its name cannot change before the next call
    turns: list[Turn]
    after: int | None  # where to go on, or null at the end


class Card(TypedDict):
    tag: str
    question: str
    detail: str
    options: list[str]


class Conversation(TypedDict):
    agent: str
    conversation: str
    cwd: str
    title: str
    changed_at: float
    pid: int | None
    session: str | None


class Job(TypedDict):
    id: str
    session: str
    session_name: str
    command: str
    owner: JobOwner
    origin: JobOrigin
    state: JobState
    exit_code: int | None
    elapsed_seconds: int
    quiet_seconds: int | None
    deadline: float | None


class Output(TypedDict):
    text: str
    offset: int
    state: JobState


class Sent(TypedDict):
    status: SendStatus
    note: str | None


class SentPrompt(Sent):
    session: str
    prompt: str


class Answered(Turn):
    session: str


class QueuedPrompt(TypedDict):
    id: str
    text: str
    shortened: bool
    images: int
    origin: Origin
    note: str | None
    held: bool
    handed_over: bool
    editable: bool


class Uploaded(TypedDict):
    image: str


class Removed(TypedDict):
    kept: list[str]


class MergePlan(TypedDict):
    """Not public."""

    base: str
    tree: str
    commits: int
    uncommitted: bool
    check: str
    notes: int  # that have not been sent


class Merged(TypedDict):
    base: str
    commit: str
    squashed: bool


class Losses(TypedDict):
    saved: list[str]
    lost: list[str]


class Discarded(Losses):
    ref: str | None


class Dropped(Discarded):
    session: str
    name: str


class Member(TypedDict):
    """A session of a group."""

    session: Session
    answer: str | None
    seconds: float | None


class Fact(TypedDict):
    label: str
    words: list[str]  # one for each member


class Comparison(TypedDict):
    """A group in words. Not public."""

    members: list[Member]
    labels: list[str]
    facts: list[Fact]


class Launcher(TypedDict):
    """An agent or a preset in a composer, with what it last had there. Not public."""

    name: str
    tunable: bool  # it takes a model, and perhaps a mode
    models: list[str]
    modes: list[str]
    model: str
    mode: str


class Choices(TypedDict):
    """What a composer offers for a folder, and what was last chosen there. Not public."""

    launchers: list[Launcher]
    agent: str
    worktree: bool | None
    base: str
    branches: list[str]
    sessions: list[str]


class Leftover(TypedDict):
    repository: str
    path: str | None
    branch: str | None
    holds: str | None
    ref: str | None
    expires_at: float | None
    pruned: bool


class Screen(TypedDict):
    text: str


class Commit(TypedDict):
    id: str
    subject: str


class ChangedFile(TypedDict):
    id: str  # the same while its name and its content are
    path: str
    old_path: str | None  # if it was renamed
    status: str  # added, deleted, renamed or changed
    added: int
    removed: int
    folded: str | None  # why: generated, binary, lfs, submodule or large
    detail: str | None  # what its lines do not show, such as a new mode
    old: str | None  # git's ids of its content
    new: str | None
    seen: bool


class Note(TypedDict):
    id: str
    text: str
    path: str | None  # null for one on the whole change
    line: int  # 0 for one on a whole file
    last_line: int
    removed: bool  # the lines are those of the file as it was
    content: str | None  # git's id of the content that has those lines
    code: str


class Notes(TypedDict):
    notes: list[Note]


class Diff(TypedDict):
    session: str
    folder: str
    shared: bool  # it has no worktree, so others may have made some of this
    base: str
    tree: str  # git's id of all its files, committed or not
    uncommitted: bool
    has_new: bool  # it has changed since a review
    only_new: bool  # `base` is what was last reviewed
    commits: list[Commit]
    more_commits: bool
    files: list[ChangedFile]
    more_files: int
    added: int
    removed: int
    left_out: list[str]
    more_left_out: int
    notes: list[Note]


class Patch(TypedDict):
    data: str  # in base64
    next: int | None


class Span(TypedDict):
    """A stretch of a line. Not public."""

    text: str
    token: str  # keyword, string, comment, number, name, or empty
    changed: bool


class PatchLine(TypedDict):
    """Not public."""

    sign: str  # "+", "-" or " "; or "@" for a remark, such as that lines are skipped
    old: int  # its number, or 0 if it is not on that side
    new: int
    spans: list[Span]


class PatchLines(TypedDict):
    """A page of one file's patch. Not public."""

    lines: list[PatchLine]
    next: int | None


class Shell(TypedDict):
    """How to get a shell in a session's folder. Not public."""

    ssh: list[str]  # for another machine's session
    cwd: str


class Attachment(TypedDict):
    """How this version's `cooee attach` reaches a holder. Not public."""

    session: Session
    woken: bool
    ssh: list[str]  # for another machine's session: the command to run,
    cwd: str  # and where
    socket: str
    detach_key: str
    left_arrow: bool
    seq: int
    waiting: list[str]  # the sessions that were waiting as of that event
    warnings: list[str]


class RowFacts(TypedDict):
    """What a machine tells another of a session, or of an ask from outside any. Not public."""

    key: str
    group: Group
    rank: tuple[int, float]  # within its group
    session: Session | None
    ask: Ask | None  # the one to show
    more_asks: int
    shortcut: bool  # whether one key may send the first option
    news: Unseen | None  # an end that nobody has seen, and that is worth an alert


class Row(RowFacts):
    """A line of a front end's list, with all that is shown of it put into words. Not public."""

    name: str
    label: State | Literal["next step", "retrying", "unfinished", "queued", "blocked"]
    section: Section
    marks: list[Mark]
    badge: Literal["asleep", "unreachable", "stalled", "silent job"] | None
    place: str  # its agent and its folder
    figures: str  # its model and usage, which only the peek and the pane show
    summary: str
    since: float  # when it began to wait, or last changed
    starting: bool  # it has no process yet, and is about to get one
    opens_on: Literal["conversation", "screen"]
    actions: list[Action]


class Hit(TypedDict):
    session: str
    session_name: str
    snippet: str  # the line, shortened around the match
    in_answer: bool  # rather than in the prompt
    started_at: float  # its turn


class Hits(TypedDict):
    hits: list[Hit]
    indexing: bool
    warnings: list[str]


class FoundRow(TypedDict):
    """Not public."""

    row: Row
    snippet: str


class FoundRows(TypedDict):
    """Not public."""

    found: list[FoundRow]
    indexing: bool
    warnings: list[str]


class Picture(TypedDict):
    """A screen for a front end. Not public."""

    text: str  # with SGR sequences, if those were asked for and the process lives
    changing: bool


class Detail(TypedDict):
    """What a front end shows of one session. Not public."""

    turns: list[Turn]  # the last two
    recap: list[str]
    ask: Ask | None  # with nothing shortened
    before_turns: list[str]  # as a turn's `afterwards`
    queue: list[QueuedPrompt]


class Daemon(TypedDict):
    pid: int
    version: str
    api_socket: str
    wire_socket: str
    seq: int


class Pairing(TypedDict):
    url: str
    code: str
    page: str
    view_only: bool
    expires_at: float


class Device(TypedDict):
    id: str
    name: str
    view_only: bool
    subscribed: bool
    paired_at: float
    seen_at: float


class OwnDevice(Device):
    """What the page knows of itself. Not public."""

    push_key: str
    push_failure: str | None  # why its last push did not go
    example: str  # a command that starts a session


class Target(TypedDict):
    target: str
    error: str | None
    tried_at: float | None


class Host(TypedDict):
    name: str
    ssh: list[str]
    command: str | None
    reachable: bool
    error: str | None
    version: str | None
    sessions: int
