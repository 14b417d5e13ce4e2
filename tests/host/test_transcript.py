import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepwell.host.shell.terminal import prompts, transcript
from stepwell.host.shell.terminal.pty import Size
from stepwell.host.shell.terminal.transcript import Transcript

SMALL = Size(4, 10)


def text_of(*chunks, size=SMALL):
    async def draw():
        kept = bytearray()
        text = Transcript(size, kept.extend)
        for chunk in chunks:
            text.feed(chunk if isinstance(chunk, bytes) else chunk.encode(), size)
        text.close()
        return kept.decode()

    return asyncio.run(draw())


@pytest.mark.parametrize(
    ("drawn", "text"),
    [
        ("".join(f"{n}\r\n" for n in range(9)), "".join(f"{n}\n" for n in range(9))),
        ("> selx\b\x1b[Kect\r\n\r\n\x1b[1;31mok\x1b[0m\r\n", "> select\n\nok\n"),
        ("10%\r55%\r100%\r\n", "100%\n"),
        (
            "a secret that is far longer than the whole screen\r\nb",
            "a secret that is far longer than the whole screen\nb\n",
        ),
        ("> 12345678 \r90\r\n", "> 1234567890\n"),  # as readline wraps
        ("before\r\n\x1b[?1049h\x1b[2;3Hone\x1b[2;3Htwo\x1b[?1049lafter", "before\n\n  two\nafter\n"),
        ("\x1b[H\x1b[2Jsame\x1b[H\x1b[2Jsame\x1b[H\x1b[Jother", "same\nother\n"),
        ("\x1b[>4;2m\x1b[?4m\x1b[?u\x1b[1;2;3A\x1bP+q54\x1b\\\x1b]0;title\x07text", "text\n"),
        ("\x1b(0lq\x1b[2bk\x1b(B", "┌───┐\n"),
        ("日本 a\u200db é", "日本 ab é\n"),
    ],
)
def test_it_reads_as_the_screen_did_however_the_stream_is_cut(drawn, text):
    assert text_of(drawn) == text
    assert text_of(*(bytes([byte]) for byte in drawn.encode())) == text


def test_a_large_result_is_kept_whole():
    rows = [f"row {n} of a result that is wider than the screen" for n in range(3000)]
    drawn = "> go\r\n" + "".join(f"\x1b[1m{row}\x1b[0m\r\n" for row in rows) + "> quit"
    chunks = (drawn[start : start + 4095] for start in range(0, len(drawn), 4095))
    assert text_of(*chunks).splitlines() == ["> go", *rows, "> quit"]


def test_finished_lines_are_stored_while_the_program_waits(monkeypatch):
    monkeypatch.setattr(transcript, "IDLE_SECONDS", 0)

    async def draw():
        kept = asyncio.Queue()
        text = Transcript(SMALL, kept.put_nowait)
        text.feed(b"done\r\n> unfinished", SMALL)
        first = await kept.get()
        text.feed(b" line", SMALL)
        text.close()
        return first, b"".join(kept.get_nowait() for _ in range(kept.qsize()))

    assert asyncio.run(draw()) == (b"done\n", b"> unfinished line\n")


PIECES = ["\x1b[", "\x1b", "?", ";", "0", "3", "999999", "\r\n", "\t", "\b", "日", "\u0301", *"HJKLMPXhlrbcm@78("]


@given(st.lists(st.sampled_from(PIECES)))
def test_no_output_breaks_it(pieces):
    assert "\x1b" not in text_of(*pieces)


@pytest.mark.parametrize(
    ("output", "waiting"),
    [
        ("Last login: today\r\n\x1b]0;ada@db1: ~\x07\x1b[32mada@db1\x1b[0m:~$ ", "shell"),
        ("/ # \x1b[6n", "shell"),
        ("root@password-service:/# ", "shell"),
        ("➜  code \x1b[K\x1b[?2004h", "shell"),
        ("\rada@db1's password: ", "question"),
        ("Are you sure you want to continue connecting (yes/no/[fingerprint])? ", "question"),
        ("[sudo] Passwort für ada: ", "question"),
        ("Press Enter to accept", "question"),
        ("#######\r\n", ""),
        ("Starting pod/n1-debug ...", ""),
    ],
)
def test_what_is_waiting(output, waiting):
    found = {"shell": prompts.is_shell_prompt(output.encode()), "question": prompts.is_question(output.encode())}
    assert "".join(kind for kind, holds in found.items() if holds) == waiting
