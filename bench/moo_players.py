"""200 players typing on ToastCore: how long a `look` takes, and how long a checkpoint holds everyone up.

    python bench/moo_players.py toastcore.db

The players stand ten to a room, and each types a command about once a second, which is several times what people do.
"""

import asyncio
import random
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PLAYERS, IN_A_ROOM, SECONDS, WARM_UP, CHECKPOINTS = 200, 10, 30, 3, 5
COMMANDS = ("look", "look", "look", "say Good evening, all.", "emote nods.", "inventory", "look me", "help look")
END = "-- end --"


class Player:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader = reader
        self.writer = writer

    @classmethod
    async def connect(cls, port: int, login: str) -> "Player":
        player = cls(*await asyncio.open_connection("127.0.0.1", port, limit=2**24))
        player.writer.write(f"connect {login}\r\nSUFFIX {END}\r\n".encode())
        assert "*** Connected" in await player.ask("look"), login
        return player

    async def ask(self, line: str, until: str = END) -> str:
        self.writer.write(f"{line}\r\n".encode())
        answer = (await self.reader.readuntil(until.encode())).decode("latin-1")
        assert "End of traceback" not in answer, answer
        return answer

    async def timed(self, line: str) -> float:
        began = time.perf_counter()
        await self.ask(line)
        return time.perf_counter() - began

    async def play(self, seconds: float, chance: random.Random) -> list[float]:
        """Gives the times of its looks."""
        looks, end = [], time.monotonic() + seconds
        while (pause := chance.uniform(0, 2)) < end - time.monotonic():
            await asyncio.sleep(pause)
            seconds = await self.timed(command := chance.choice(COMMANDS))
            looks += [seconds] * (command == "look")
        return looks


async def crowd(wizard: Player, port: int) -> list[Player]:
    logins = []
    for number in range(PLAYERS):
        room = 'add_property(player, "bench", 0, {player, ""});' * (number == 0)
        room += "player.bench = create($room);" * (number % IN_A_ROOM == 0)
        made = f'{{p, word}} = $wiz_utils:make_player("Player{number}", "p{number}@example.com");'
        code = f';;{room} {made} move(p, p.home = player.bench); notify(player, "<" + word + ">" + "made");'
        answer = await wizard.ask(code, ">made")
        await wizard.reader.readuntil(END.encode())
        logins.append(f"Player{number} {re.findall(r'<([^<>]+)>made', answer)[-1]}")
    return [await Player.connect(port, login) for login in logins]


async def checkpoint(server: subprocess.Popen[bytes], log: Path, player: Player) -> tuple[float, float]:
    """The longest of a stream of looks while it is written, and how long it took."""
    done, began, looks = log.read_text().count("finished"), time.perf_counter(), []
    server.send_signal(signal.SIGUSR2)
    while log.read_text().count("finished") == done:
        looks.append(await player.timed("look"))
    return max(looks), time.perf_counter() - began


async def measure(server: subprocess.Popen[bytes], log: Path) -> None:
    while not (listening := re.search(r"LISTENING on \S+ port (\d+)\n", log.read_text())):
        assert server.poll() is None, log.read_text()
        await asyncio.sleep(0.05)
    port = int(listening[1])
    players = await crowd(await Player.connect(port, "wizard"), port)
    for seconds in (WARM_UP, SECONDS):
        times = await asyncio.gather(*(each.play(seconds, random.Random(n)) for n, each in enumerate(players)))
    looks = [look for each in times for look in each]
    alone = []
    for _ in range(200):
        await asyncio.sleep(0.005)
        alone.append(await players[0].timed("look"))
    pauses, lengths = zip(*[await checkpoint(server, log, players[0]) for _ in range(CHECKPOINTS)], strict=True)

    quiet, usual, slow = statistics.median(alone), statistics.median(looks), statistics.quantiles(looks, n=100)[-1]
    print(f"a look while the others are quiet: median {quiet * 1000:.1f} ms")
    print(f"{len(looks)} looks among {PLAYERS} typing: median {usual * 1000:.1f} ms, {usual / quiet:.1f} times that")
    print(f"their 99th percentile: {slow * 1000:.1f} ms")
    pause, length = statistics.median(pauses), statistics.median(lengths)
    print(f"the longest look during a checkpoint: {pause * 1000:.0f} ms, of the {length * 1000:.0f} ms that one takes")


def main(core: str) -> None:
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("wb") as stderr:
        command = [sys.executable, "-m", "stepwell", "moo", str(Path(core).resolve()), "out.db", "--port", "0"]
        server = subprocess.Popen(command, cwd=folder, stderr=stderr)
        try:
            asyncio.run(measure(server, Path(folder, "log")))
        finally:
            server.kill()
            server.wait()


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
