"""Time, chance, other programs, and the server itself."""

import shlex
from datetime import datetime, timedelta

from stepwell.engine.effects.people import Recover
from stepwell.engine.effects.system import ProcessResult, RandomBits, ReadEnvironment, RunProcess
from stepwell.engine.entries import Work
from stepwell.engine.signals import Abort, Failure
from stepwell.moo.builtins.declare import builtin, wizard_builtin
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.values import MAX_INT, Err, MooError, MooList, Value
from stepwell.moo.values.operators import finite
from stepwell.moo.values.text import from_binary, to_binary

EXEC_FOLDER = "executables/"
EXEC_PATH = "/bin:/usr/bin"
MAX_RANDOM_BYTES = 10_000
RANDOM_BYTES_AT_ONCE = 1024  # a journal holds them as a number, and Python will not print a much longer one
CALENDAR_CYCLE = 146_097 * 86_400  # seconds in the 400 years after which dates and weekdays repeat
LAST_MOMENT = (2**31 - 1) * 365 * 86_400
# That of the dialect, which is what a database wants to know.
VERSION = {"major": 2, "minor": 7, "release": 0, "ext": "+stepwell", "string": "2.7.0+stepwell"}


@builtin
def time(act: Activation) -> Work[int]:
    return int((yield from act.realm.now()).seconds)


@builtin
def ftime(act: Activation, clock: int = 0) -> Work[float]:
    return (yield from act.realm.now()).seconds


@builtin
def ctime(act: Activation, seconds: int | None = None) -> Work[str]:
    now = yield from act.realm.now()
    moment = min(int(now.seconds) if seconds is None else seconds, LAST_MOMENT) + now.utc_offset
    cycles, rest = divmod(moment, CALENDAR_CYCLE)  # Python's years end at 9999
    local = datetime(1970, 1, 1) + timedelta(seconds=rest)
    if (year := local.year + 400 * cycles) < -(2**31):
        raise MooError(Err.INVARG)
    return f"{local.ctime()[:-4]}{year} {now.zone}"


@builtin
def random(act: Activation, first: int = MAX_INT, last: int | None = None) -> Work[int]:
    low, high = (1, first) if last is None else (first, last)
    if low > high:
        raise MooError(Err.INVARG)
    return (yield from act.realm.chance()).randint(low, high)


@builtin
def frandom(act: Activation, first: float, last: float | None = None) -> Work[float]:
    low, high = (0.0, first) if last is None else (first, last)
    return finite((yield from act.realm.chance()).uniform(low, high))


@builtin
def random_bytes(count: int) -> Work[str]:
    """From the system, and so fit for keys and salts."""
    if not 0 <= count <= MAX_RANDOM_BYTES:
        raise MooError(Err.INVARG, "Invalid count", count)
    raw = b""
    while len(raw) < count:
        size = min(count - len(raw), RANDOM_BYTES_AT_ONCE)
        raw += (yield from RandomBits(8 * size)).to_bytes(size)
    return to_binary(raw)


@wizard_builtin
def reseed_random(act: Activation) -> Work[None]:
    (yield from act.realm.chance()).seed((yield from RandomBits(62)))


@wizard_builtin
def getenv(act: Activation, name: str) -> Work[Value]:
    return (yield from ReadEnvironment((name,))).get(name, 0)


@builtin
def exec_(act: Activation, command: MooList, input: str = "", settings: MooList | None = None) -> Work[list[Value]]:
    if not command or any(type(word) is not str or "\0" in word for word in (*command, *(settings or ()))):
        raise MooError(Err.INVARG)
    name, given = command[0], from_binary(input)
    if not name or name.startswith(("/", "..")) or "/." in name or "./" in name or b"\0" in given:
        raise MooError(Err.INVARG, "Invalid path" if b"\0" not in given else None)
    act.require(False)
    environment = {"PATH": EXEC_PATH} | dict(setting.partition("=")[::2] for setting in settings or ())
    arguments = (EXEC_FOLDER + name, *command[1:])
    process = RunProcess(arguments, given.decode("latin-1"), environment, inherit_environment=False, encoding="latin-1")
    done = yield from act.task.wait(act, "executing", arguments[0], _run(act, process, shlex.join(arguments)))
    return [done.status, to_binary(done.stdout.encode("latin-1")), to_binary(done.stderr.encode("latin-1"))]


@wizard_builtin
def server_log(act: Activation, text: str, is_error: Value = 0) -> None:
    act.task.services.output.remark(f"> {text}", "error" if is_error else "note")


@builtin
def server_version(part: Value = None) -> Value:
    if part is None:
        return VERSION["string"]
    parts: dict[str, Value] = VERSION | {"features": [], "options": [], "source": []}
    if type(part) is not str or not part:
        return [list(pair) for pair in parts.items()]
    if part not in parts:
        raise MooError(Err.INVARG)
    return parts[part]


@wizard_builtin
def load_server_options(act: Activation) -> None:
    act.realm.options.load(act.realm.builtins)


@wizard_builtin
def dump_database(act: Activation) -> None:
    act.realm.request_dump()


@wizard_builtin
def shutdown(act: Activation, message: str = "", panic: Value = 0) -> None:
    name = getattr(act.world.objects.get(act.programmer), "name", "")
    act.realm.request_shutdown(f"shutdown() called by {name} ({act.programmer})" + (message and f": {message}"))


def _run(act: Activation, process: RunProcess, words: str) -> Work[ProcessResult]:
    yield from act.task.services.permit("change", f"run {words}")
    while True:
        try:
            return (yield from process)
        except Failure as failure:
            if not failure.cut_off:
                if failure.interrupted or failure.may_have_run:
                    raise
                raise MooError(Err.INVARG if failure.kind == "system" else Err.EXEC, failure.message) from None
            # The choice is about this one command: to retry the whole program would repeat those that finished.
            choice = yield from Recover(failure, act.task.engine.place)
            if choice.action == "abort":
                raise Abort(failure) from None
            if choice.action != "retry":
                return ProcessResult(0, choice.text, "")
