"""What becomes of a typed line. Each is an engine task, like any other."""

from io import StringIO

from stepwell.engine.entries import Entry, Work
from stepwell.engine.services import Services
from stepwell.moo.runtime.connections import Connection
from stepwell.moo.runtime.frames import Context, Origin
from stepwell.moo.runtime.tasks import MooTask
from stepwell.moo.server.realm import ServerRealm
from stepwell.moo.syntax import MAX_SOURCE
from stepwell.moo.values import AMBIGUOUS, Obj, Value, fold
from stepwell.moo.world.commands import Command, find_command_verb, named_object, parse_command, words
from stepwell.moo.world.objects import PLAYER, PROGRAMMER, WRITE


class TypedLine(Entry):
    """Takes the connection's next line once its turn has come."""

    __slots__ = ("connection", "server")

    def __init__(self, server: ServerRealm, connection: Connection) -> None:
        self.connection = connection
        self.server = server

    def run(self, services: Services) -> Work[None]:
        connection = self.connection
        if connection.closed or connection.hand_to_reader():
            return
        task = MooTask(self.server)
        task.on_pause = connection.release
        with task.alive(services):
            if (line := connection.take_command()) is None:
                return
            if connection.is_out_of_band(line):
                yield from self._offer(task, "do_out_of_band_command", line)
            elif connection.player < 0:
                yield from self._log_in(task, connection.unquoted(line))
            elif connection.programming is not None:
                self._program(connection.unquoted(line))
            else:
                yield from self._command(task, connection.unquoted(line))

    def _offer(self, task: MooTask, hook: str, line: str) -> Work[Value | None]:
        """Gives the hook's result, or None if it failed or suspended."""
        handler, player = self.connection.listener.handler, self.connection.player
        if self.server.world.find_verb(handler, hook) is None:
            return 0
        result = yield from self.server.call_hook(task, handler, hook, Context(player, line), words(line))
        return None if task.has_waited else result

    def _log_in(self, task: MooTask, line: str) -> Work[None]:
        connection, world = self.connection, self.server.world
        connection.last_task, newest = task, world.max_object
        player = yield from self._offer(task, "do_login_command", line)
        waits = connection.player < 0 and self.server.connection(connection.player) is connection
        if waits and type(player) is Obj and world.has_flag(player, PLAYER):
            self.server.log_in(connection, player, created=player > newest)

    def _command(self, task: MooTask, line: str) -> Work[None]:
        connection, world, player = self.connection, self.server.world, self.connection.player
        if (command := parse_command(world, player, line)) is None or self._intrinsic(command):
            return
        if command.verb == ".debug" and self.server.make_debugger is not None and world.is_wizard(player):
            self.server.debugger = self.server.debugger or self.server.make_debugger(self.server)
            self.server.debugger.command(task, connection, command.argstr)
            return
        connection.last_task, task.on_pause = task, self._finish
        if connection.prefix:
            connection.tell(connection.prefix)
        if (handled := (yield from self._offer(task, "do_command", line))) or handled is None:
            return
        if (found := find_command_verb(world, player, command)) is None:
            connection.tell("I couldn't understand that.")
            return
        parts = {name: getattr(command, name) for name in Context._fields if name in Command._fields}
        origin = Origin(Context(player, **parts), player)
        work = self.server.first_call(task, origin, found[1], found[0], command.verb, tuple(command.args))
        yield from self.server.attempt(task, work, foreground=True)

    def _finish(self) -> None:
        if self.connection.suffix:
            self.connection.tell(self.connection.suffix)
        self.connection.release()

    def _intrinsic(self, command: Command) -> bool:
        """Run the command, if it is one of the server's own."""
        connection = self.connection
        if command.verb not in connection.options["intrinsic-commands"] and not self._is_program(command.verb):
            return False
        if command.verb.endswith("PREFIX"):
            connection.prefix = command.argstr
        elif command.verb.endswith("SUFFIX"):
            connection.suffix = command.argstr
        elif self.server.world.has_flag(connection.player, PROGRAMMER):
            connection.tell(self._start_programming(command.args))
        else:
            return False
        return True

    def _is_program(self, word: str) -> bool:
        enabled = ".program" in self.connection.options["intrinsic-commands"]
        return enabled and len(word) > 2 and ".program".startswith(fold(word))

    def _start_programming(self, args: list[str]) -> str:
        world, player = self.server.world, self.connection.player
        if len(args) != 1:
            return "Usage:  .program object:verb"
        name, _, verb_name = args[0].partition(":")
        if not verb_name:
            return "You must specify a verb; use the format object:verb."
        if (number := named_object(world, player, name)) not in world.objects:
            return f'I don\'t know which "{name}" you mean.' if number == AMBIGUOUS else f'I don\'t see "{name}" here.'
        if (verb := world[number].own_verb(verb_name)) is None:
            return "That object does not have that verb definition."
        allowed = (verb.owner == player or verb.permissions & WRITE) and "set_verb_code" not in self.server.protected
        if not allowed and not world.is_wizard(player):
            return "Permission denied."
        self.connection.programming = verb, StringIO()
        return f'Now programming {world[number].name}:{verb.names}.  Use "." to end.'

    def _program(self, line: str) -> None:
        connection = self.connection
        assert connection.programming is not None
        verb, source = connection.programming
        if line != ".":
            if source.tell() <= MAX_SOURCE:  # past that it will be refused anyway
                source.write(line + "\n")
            return
        connection.programming = None
        if verb not in getattr(self.server.world.objects.get(verb.definer), "verbs", ()):
            errors = ["That verb is gone."]
        else:
            errors = verb.program(source.getvalue(), self.server.builtins)
        for text in (*errors, f"{len(errors)} error(s).", "Verb not programmed." if errors else "Verb programmed."):
            connection.tell(text)
