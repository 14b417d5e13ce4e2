"""Connections. Outside a server there are none, and `notify` prints."""

from stepwell.engine.entries import Work
from stepwell.moo.builtins.declare import builtin, wizard_builtin
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.connections import MAX_UNSENT_BYTES, Connection
from stepwell.moo.values import Err, MooError, Obj, Value, equal, fold
from stepwell.moo.world.objects import PLAYER


@builtin
def notify(act: Activation, player: Obj, text: str, no_flush: Value = 0, no_newline: Value = 0) -> bool:
    act.require(player == act.programmer)
    return act.realm.notify(act.task, player, text, flush=not no_flush, newline=not no_newline)


@builtin
def read(act: Activation, player: Obj | None = None, at_once: Value = 0) -> Work[Value]:
    if player is None:
        connection = act.realm.connections.get(act.levels()[-1].player)
        if not act.is_wizard or connection is None or connection.last_task is not act.task:
            raise MooError(Err.PERM)
    else:
        act.require(player in act.world.objects and act.world[player].owner == act.programmer)
        connection = _connection(act, player)
    if at_once:
        return connection.take_line_for_reader()
    return (yield from connection.read(act.task, act))


@builtin
def force_input(act: Activation, player: Obj, line: str, at_front: Value = 0) -> None:
    act.require(player == act.programmer)
    act.realm.force_input(player, line, at_front=bool(at_front))


@builtin
def flush_input(act: Activation, player: Obj, show: Value = 0) -> None:
    if (connection := _own(act, player) or act.realm.forced_input.get(player)) is not None:
        connection.flush(show=bool(show))


@builtin
def boot_player(act: Activation, player: Obj) -> None:
    if (connection := _own(act, player)) is not None:
        connection.boot(act.task)


@wizard_builtin
def switch_player(act: Activation, old: Obj, new: Obj, silent: int = 0) -> None:
    if old == new or not act.world.has_flag(new, PLAYER):
        raise MooError(Err.INVARG)
    connection = _connection(act, old)
    connection.server.log_in(connection, new, silent=bool(silent))


@builtin
def connected_players(act: Activation, everyone: Value = 0) -> list[Obj]:
    players = (player for player, connection in reversed(act.realm.connections.items()) if not connection.booted)
    return [player for player in players if everyone or player >= 0]


@builtin
def connected_seconds(act: Activation, player: Obj) -> Work[int]:
    since = _connection(act, player).connected_at
    if player < 0:  # it has not logged in
        raise MooError(Err.INVARG)
    return int((yield from act.realm.now()).seconds - since)


@builtin
def idle_seconds(act: Activation, player: Obj) -> Work[int]:
    since = _connection(act, player).active_at
    return int((yield from act.realm.now()).seconds - since)


@builtin
def connection_name(act: Activation, player: Obj, form: int | None = None) -> str:
    connection = _own_connection(act, player)
    ends, name = connection.transport.endpoints, connection.host_name
    if form == 1 or (form is None and not act.world.is_lambdamoo):
        return ends.remote_host if form == 1 else name
    way, address = "to" if connection.outbound else "from", "" if form is None else f" [{ends.remote_host}]"
    return f"port {ends.local_port} {way} {name}{address}, port {ends.remote_port}"


@builtin
def connection_info(act: Activation, player: Obj) -> dict[str, Value]:
    connection = _inspected(act, player)
    ends = connection.transport.endpoints
    info: dict[str, Value] = {"protocol": "IPv6" if ":" in ends.remote_host else "IPv4"}
    for side, host, port in (("source", *ends[:2]), ("destination", *ends[2:])):
        info |= {f"{side}_address": host, f"{side}_ip": host, f"{side}_port": port}
    return info | {"destination_address": connection.host_name, "outbound": int(connection.outbound)}


@builtin
def connection_options(act: Activation, player: Obj, name: str | None = None) -> Value:
    options = _inspected(act, player).options
    if name is None:
        return [list(pair) for pair in options.items()]
    if fold(name) not in options:
        raise MooError(Err.INVARG)
    return options[fold(name)]


@builtin
def set_connection_option(act: Activation, player: Obj, name: str, value: Value) -> None:
    _own_connection(act, player).set_option(fold(name), value)


@builtin
def output_delimiters(act: Activation, player: Obj) -> list[str]:
    connection = _own_connection(act, player)
    return [connection.prefix, connection.suffix]


@builtin
def buffered_output_length(act: Activation, player: Obj | None = None) -> int:
    return MAX_UNSENT_BYTES if player is None else _inspected(act, player).transport.unsent()


@builtin
def listeners(act: Activation, wanted: Value = None) -> list[Value]:
    found = [
        one for one in act.realm.listeners if wanted is None or equal(wanted, one.handler) or equal(wanted, one.port)
    ]
    rows: list[list[Value]] = [[one.handler, one.port, int(one.print_messages)] for one in found]
    if act.world.is_lambdamoo:
        return rows
    return [
        {"object": handler, "port": port, "print-messages": prints, "interface": host, "ipv6": int(":" in host)}
        for (handler, port, prints), host in zip(rows, (one.interface for one in found), strict=True)
    ]


def _connection(act: Activation, player: Obj) -> Connection:
    if (connection := act.realm.connection(player)) is None:
        raise MooError(Err.INVARG)
    return connection


def _inspected(act: Activation, player: Obj) -> Connection:
    """Some builtins say that there is none before they say that it is another's."""
    _connection(act, player)
    return _own_connection(act, player)


def _own(act: Activation, player: Obj) -> Connection | None:
    act.require(player == act.programmer)
    return act.realm.connection(player)


def _own_connection(act: Activation, player: Obj) -> Connection:
    act.require(player == act.programmer)
    return _connection(act, player)
