"""A MOO server on a real machine, in memory: time passes only when a test says so, and no socket is opened."""

from stepwell.engine.effects.system import Moment, RandomBits, ReadEnvironment, RunProcess, Sleep
from stepwell.engine.inputs import Outcome
from stepwell.engine.machine import Machine
from stepwell.moo.builtins.catalog import BUILTINS
from stepwell.moo.runtime.connections import Endpoints, Listener
from stepwell.moo.server.effects import BeginDump, DumpAndStop, FinishDump, Hooks, InBackground
from stepwell.moo.server.server import Server
from stepwell.moo.textdump import Database
from stepwell.moo.textdump.reader import check_verbs, read_textdump
from stepwell.moo.textdump.writer import write_textdump
from stepwell.moo.values import SYSTEM, MooError
from stepwell.moo.world.objects import ANY_OBJECT, ANY_PREPOSITION, DEBUG, EXECUTE, Verb
from stepwell.moo.world.starter import ROOT, WIZARD_NUMBER, bare_world

LOG_IN = "return args ? toobj(args[1]) | 0;"
EVAL = """
set_task_perms(player);
try
  {compiled, result} = eval(argstr);
  notify(player, compiled ? toliteral(result) | result[1]);
except error (ANY)
  notify(player, "raised " + toliteral(error[1]));
endtry
"""


def small_world():
    """A line with a player's number logs in, and `;code` prints its result."""
    world = bare_world()
    for holder, name, code in ((SYSTEM, "do_login_command", LOG_IN), (ROOT, "eval", EVAL)):
        verb = Verb(name, WIZARD_NUMBER, DEBUG | EXECUTE, holder, (ANY_OBJECT, ANY_PREPOSITION, ANY_OBJECT))
        assert verb.program(code, BUILTINS) == []
        world[holder].verbs.append(verb)
    return Database(world)


dumped = write_textdump


def loaded(raw, warn=print):
    database = read_textdump(raw, "test.db")
    check_verbs(database.world, BUILTINS, warn)
    return database


def define(name, code, flags="xd", holder="$root", arguments='{"this", "none", "this"}'):
    """MOO code that adds a verb."""
    text = code.replace("\\", "\\\\").replace('"', '\\"').replace("\n", " ")
    added = f'add_verb({holder}, {{player, "{flags}", "{name}"}}, {arguments})'
    return f'(errors = set_verb_code({holder}, {added}, {{"{text}"}})) && raise(errors);'


class Client:
    endpoints = Endpoints("127.0.0.1", 7777, "127.0.0.1", 50000)

    def __init__(self, moo):
        self.moo, self.output, self.open, self.listening = moo, b"", True, True
        self.connection = moo.realm.accept(self, Listener(), moo.most_connections)

    def send(self, data, *, flush=True):
        self.output += data
        return True

    def unsent(self):
        return 0

    def set_reading(self, wanted):
        self.listening = wanted

    def close(self):
        self.open = False

    def heard(self):
        """The lines that have come since this was last asked."""
        self.moo.settle()
        output, self.output = self.output, b""
        return output.decode("latin-1").split("\r\n")[:-1]

    def type(self, *lines):
        self.connection.received("".join(f"{line}\r\n" for line in lines).encode(), self.moo.now)
        return self.heard()

    def eval(self, code):
        return "\n".join(self.type(";" + code.replace("\n", " ")))


class Moo:
    def __init__(self, database=None, now=1_000_000.0):
        database = database or small_world()
        self.now, self.log, self.dumps = now, [], []
        self.machine = Machine({}.__getitem__)
        hooks = Hooks(lambda: None, self.log.append, lambda: Moment(self.now, 0, "UTC"))
        self.realm = Server(database.world, self.machine, hooks, first_id=0)
        self.lost = self.realm.start(database)
        self.job_seconds = 0  # that one in the background takes
        self.most_connections = 100
        self._due, self._results = {}, {}

    def connect(self, login="#2"):
        client = Client(self)
        client.type(*filter(None, [login]))
        return client

    def restarted(self, after=0):
        """Another server, on what this one would dump now."""
        self.settle()
        return Moo(loaded(dumped(self.realm.snapshot())), self.now + after)

    def settle(self):
        for _ in range(100_000):
            assert not self.machine.advance(100_000), "the tasks do not come to rest"
            self.machine.outbox.clear()
            waiting = [request for request in self.machine.requests.values() if request.id not in self._due]
            if not waiting:
                return
            for request in waiting:
                self._answer(request)

    def wait(self, seconds):
        end = self.now + seconds
        self.settle()
        while due := sorted((at, number) for number, at in self._due.items() if at <= end):
            self.now, number = due[0]
            del self._due[number]
            self.machine.feed(Outcome(number, self._results.pop(number, None)), self.now)
            self.settle()
        self.now = end

    def _answer(self, request):
        match request.effect:
            case Sleep(until=until):
                self._due[request.id] = max(until, self.now)
                return
            case RunProcess():
                self._due[request.id] = float("inf")
                return
            case InBackground(job):
                try:
                    value = job()
                except MooError as error:
                    value = error
                if self.job_seconds:
                    self._due[request.id], self._results[request.id] = self.now + self.job_seconds, value
                    return
            case BeginDump(snapshot) | DumpAndStop(snapshot):
                value = self.dumps.append(dumped(snapshot()))
            case effect:
                value = {FinishDump: True, RandomBits: 4, ReadEnvironment: {}}[type(effect)]
        self.machine.feed(Outcome(request.id, value), self.now)
