"""The shapes of replies, for the OpenAPI description. Replies are not built from them; the tests compare the two."""

from typing import Any, Literal

from pydantic import BaseModel, Field

Status = Literal["paused", "running", "completed", "error"]
Access = Literal["own", "drive", "watch"]


class Shape(BaseModel, extra="allow"):
    """A later release may add fields."""


class CurrentStep(Shape):
    procedure_id: str
    step_id: str
    step_index: int = Field(description="Within its procedure, from 0.")
    instruction_pointer: int = Field(description="Its line.")
    file: str
    text: str


class VariableView(Shape):
    type: str
    value: Any
    size: int = Field(description="In characters, uncut.")
    truncated: bool
    created_at: str | None
    shadowed: bool = Field(description="A nearer frame has one of this name, which is the one that steps see.")


class Frame(Shape):
    id: int
    procedure: str
    variables: dict[str, VariableView]
    return_address: str | None


class ToolOutput(Shape):
    command: str
    output: str = Field(description="Its end. The output route has all.")
    size: int
    truncated: bool
    timestamp: str
    exit_code: int | None
    execution_time: int | None = Field(description="In milliseconds.")


class Heap(Shape):
    tool_outputs: dict[str, ToolOutput] = Field(description="The latest.")
    temp_objects: dict[str, Any] = Field(description="The state of each loop that the run is in.")


class TokenUsage(Shape):
    total_tokens: int
    input_tokens: int
    output_tokens: int
    cost_estimate: str


class Memory(Shape):
    persistent_vars: dict[str, Any]
    token_usage: TokenUsage


class Moment(Shape):
    seq: int
    step: str
    timestamp: str
    action: str
    result: str | None = None
    outcome: Literal["edited", "manual", "checked"] | None = Field(None, description="Unless it ran as written.")
    actor: str | None = Field(None, description="Who did it, if a person did.")


class Choice(Shape):
    action: str
    description: str


class ErrorState(Shape):
    kind: Literal["tool", "variable", "logic", "system"]
    message: str
    step: str | None
    may_have_run: bool
    options: list[Choice] = Field(description="Empty once the run has been aborted.")
    id: int | None = None


class Question(Shape):
    id: int
    kind: str
    text: str
    options: list[str]
    prose: str = Field(description="The page's Markdown before the step.")
    fields: list[dict[str, Any]] = Field(description="The values that are needed.")
    picks: dict[str, Any] | None = Field(description="The output above, as a table to pick a value from.")
    detours: dict[str, list[dict[str, Any]]] = Field(description="The ways to leave the path, each with its menu.")
    error: str = Field(description="Why the last answer was refused.")


class Task(Shape):
    id: int
    name: str
    status: str
    current_step: CurrentStep
    stack: list[Frame]


class Breakpoints(Shape):
    breakpoints: list[str]
    breakpoint_details: list[dict[str, Any]]


class State(Breakpoints):
    status: Status
    seq: int = Field(description="Of the run's latest event. Follow the stream from here.")
    current_step: CurrentStep
    stack: list[Frame] = Field(description="Outermost first.")
    heap: Heap
    memory: Memory
    execution_history: list[Moment] = Field(description="The latest entries. The history route has all.")
    error_state: ErrorState | None
    question: Question | None
    tasks: list[Task]
    passed_prose: list[str] = Field(description="Markdown that belongs to no step, and that the last move passed.")
    secrets: list[str] = Field(description="The names in the `[secret:NAME]` that it shows.")
    viewing: dict[str, Any] | None = Field(description="Set while this is a view of an earlier state.")


class Shares(Shape):
    shares: dict[str, Access]


class RunSummary(Shares):
    id: str
    number: int
    name: str
    file: str
    owner: str
    started: str
    updated: str
    status: Literal[Status, "failed", "stopped", "waiting", "interrupted", "crashed", "handed_over"]
    live: bool = Field(description="Whether this server holds it. If so, `status` is that of its state.")
    access: Access
    owned: bool
    successor: str | None = Field(description="The run that a reset put in its place.")
    terminal: dict[str, Any] | None = Field(description="A command has one: its `id`, and whether it is `wanted`.")


class Snapshot(Shape):
    execution_id: str
    state: State
    run: RunSummary


class Evaluated(Snapshot):
    expression: str = Field(description="What was sent, without its secrets.")
    value: Any
    output: str
    error: str


class Previewed(Shape):
    command: str


class Revealed(Shape):
    value: str


class Server(Shape):
    user: str
    groups: list[str]
    role: str | None = Field(description="Yours in the served folder itself: viewer, operator or admin.")
    signed_in: bool = Field(description="Your token is a session's.")
    users: list[str]
    approval: str = Field(description="What needs a second person: none, destroy or change.")
    account: str = Field(description="That which your commands run as. Empty until you have one.")
    folder: str


class Runbooks(Shape):
    files: list[str]


class Listing(Shape):
    file: str
    name: str
    inputs: list[dict[str, Any]]
    problems: list[dict[str, Any]]
    rows: list[dict[str, Any]] = Field(description="For the page. Their shape may change.")


class Runs(Shape):
    runs: list[RunSummary]
    next: int | None


class History(Shape):
    history: list[Moment]
    next: int | None


class Note(Shape):
    timestamp: str
    actor: str
    text: str


class Notes(Shape):
    notes: list[Note]


class NotDone(Shape):
    not_done: list[dict[str, Any]] = Field(description="Each has a `line`, `what` and a `reason`.")


class Output(Shape):
    output: str
    size: int
    next: int | None


class Receipt(Shape):
    alert: str
    outcome: Literal["started", "joined", "repeated", "resolved", "ignored"]
    run: str | None
    reason: str = Field(description="Why it was ignored.")


class Receipts(Shape):
    alerts: list[Receipt]


class Match(Shape):
    file: str
    title: str
    excerpt: str


class Matches(Shape):
    matches: list[Match]


class LiveRun(Shape):
    id: str
    holder: str | None = Field(description="Who last moved it. Nobody has, if an alert started it.")
    text: str
    access: Access | None


class LiveRuns(Shape):
    runs: list[LiveRun]


class Alert(Shape):
    name: str
    status: Literal["firing", "resolved"]
    labels: dict[str, str]
    annotations: dict[str, str]
    heard: str


class Alerts(Shape):
    alerts: list[Alert] = Field(description="The first 200.")
    count: int
    firing: int


class Problem(Shape):
    detail: str
    message: str = Field(description="The same for a person, without the field's name.")
    field: str | None = Field(description="The field or header at fault.")
    secrets: list[str] = Field([], description="Those that must be given again before the run can go on.")


class Approval(Shape):
    approval: str
    command: str
    where: str = Field(description="The commands that lead to its target. Empty for the server's own machine.")
    directory: str
    values: dict[str, str] = Field(description="The variables, functions and aliases that the command depends on.")
    requester: str
    may_decide: bool
    run: dict[str, Any]


class Approvals(Shape):
    approvals: list[Approval]


class Token(Shape):
    id: str
    user: str
    label: str
    session: bool = Field(description="It came of a sign-in.")
    created: str
    expires: str
    expired: bool


class Tokens(Shape):
    tokens: list[Token]


class IssuedToken(Token):
    token: str = Field(description="In this reply alone.")
