"""Whatever is sent, the adapter responds, and goes on."""

import json
import random
import subprocess
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepwell.frontends.dap.adapter import OF_A_RUN
from stepwell.frontends.dap.arguments import DEEPEST
from stepwell.frontends.dap.framing import LONGEST_MESSAGE, Reader, Unreadable, framed
from tests.support import STEPWELL

PROGRAMS = {
    "a.md": """# Book

## Work

1. Start `sleep 0.01` in the background as **job**.
2. For each **n** in `[1, 2]`:
   1. Follow [Helper](#helper) with **who** = `[n, [n]]`.
3. Run `echo <HOST>; X=1`.
4. Run `false`.
5. Always: run `echo tidy`.

## Helper

1. Run `echo $who`.
2. Ask "Why?" and save as **why**.
""",
    "a.neuro": "\\set[n=1]\n\\try \\nothing\n\\require sh\n\\nothing\n\\echo ${n}\n",
    "a.moo": "n = {1, #0, [1 -> 2.5]};\nfork (0)\nwho = 1;\nendfork\nsuspend(0);\nn = 1 / 0;\n",
}
ODD = [
    None,
    True,
    -1,
    0,
    2**70,
    1.5,
    1e999,
    "",
    " ",
    "\0",
    "\ud800",
    "é" * 5000,
    "file://[",
    "~nobody-at-all",
    "/",
    [],
    [[]],
    {},
]
SMALL = [1, 1, 1, 2, 2, 3, 4]
USUAL = {
    **dict.fromkeys(("threadId", "startFrame", "levels", "start", "count", "requestId"), SMALL),
    **dict.fromkeys(("line", "targetId", "variablesReference"), range(16)),
    "frameId": [None, None, None, 1, 2, 3],
    "threadIds": [[2], [2], [1], [9]],
    "name": ["n", "who", "0", "helper", "X"],
    "value": ["1", '"a"', "[1, 2]", '"\\ud800"', "[" * 5000, "1e999"],
    "expression": [
        *("n", "who", "1 +", "[n]", "!echo hi", "\\echo hi", ";1 + 1", "interrupt"),
        *("yes", "skip", "skip", "retry", "answer x", "answer x", "edit true", "manual", "abort", "quit"),
    ],
    "context": ["repl", "repl", "watch", "clipboard"],
    "program": list(PROGRAMS),
    "stopOnEntry": [True],
    "inputs": [{}, {"host": [1]}],
    "env": [{"A": 1}],
    "source": [{"path": name} for name in PROGRAMS],
    "breakpoints": [[], [{"line": 4, "name": "helper"}], [{"line": 14, "name": "moo", "condition": "n"}]],
}
COMMANDS = [*OF_A_RUN, "evaluate", "evaluate", "next", "stepIn"] * 3
COMMANDS += [
    "initialize",
    "launch",
    "restart",
    "cancel",
    "threads",
    "setBreakpoints",
    "setFunctionBreakpoints",
    "nothing",
]


def request(seq, command, **arguments):
    body = json.dumps({"seq": seq, "type": "request", "command": command, "arguments": arguments}).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


def spoiled(value, dice):
    if isinstance(value, dict) and value and dice.random() < 0.7:
        key = dice.choice(list(value))
        return value | {key: spoiled(value[key], dice)}
    if isinstance(value, list) and value and dice.random() < 0.7:
        return [spoiled(value[0], dice)]
    return dice.choice(ODD)


def served(data):
    done = subprocess.run([*STEPWELL, "dap"], input=data, capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
    messages = list(Reader().feed(done.stdout))
    assert b"".join(map(framed, messages)) == done.stdout
    assert b"internal error" not in done.stdout
    return [message for message in messages if message["type"] == "response"]


@given(st.lists(st.dictionaries(st.text(), st.text()), max_size=4), st.integers(1, 40))
def test_messages_survive_any_division_into_reads(messages, size):
    data, reader = b"".join(map(framed, messages)), Reader()
    assert [each for at in range(0, len(data), size) for each in reader.feed(data[at : at + size])] == messages


@given(st.lists(st.binary() | st.sampled_from([b"\r\n", b"\n", b"Content-Length: ", b"-", b"1", b"{}"]), max_size=12))
def test_the_reader_finds_its_feet_after_junk(pieces):
    found = list(Reader().feed(b"".join(pieces) + b"\r\n\r\n" + b" " * 20_000 + framed({"seq": 1})))
    assert found[-1] == {"seq": 1} or b"Content-Length: 11111" in b"".join(pieces)


def test_the_size_of_a_message_is_limited():
    reader = Reader()
    for extra, expected in ((1, [Unreadable("the message is over the limit of 16 MB")]), (0, [{}])):
        size = LONGEST_MESSAGE + extra
        assert list(reader.feed(b"Content-Length: %d\r\n\r\n%b" % (size, b"{}".ljust(size)))) == expected


def test_each_broken_message_gets_an_error_response():
    bodies = [
        b"",
        b"[]",
        b"{",
        b"\xff",
        b"[" * 100_000,
        b"9" * 5000,
        b"{}",
        b'{"seq": [], "type": "request", "command": {}}',
    ]
    broken = [b"Content-Length: %d\r\n\r\n%b" % (len(body), body) for body in bodies]
    broken += [b"Content-Length: %b\r\n\r\n{}" % length for length in (b"-2", b"two", b"9" * 18, b"9" * 5000)]
    deep = json.loads("[" * (DEEPEST - 1) + "]" * (DEEPEST - 1))
    last = request(1, "initialize", extra=[deep]) + request(2, "initialize", extra=deep) + request(3, "threads")[:-1]
    assert [each["success"] for each in served(b"".join(broken) + last)] == [False] * (len(broken) + 1) + [True, False]


def test_damaged_bytes():
    dice = random.Random(1)
    data = bytearray(b"".join(request(seq, dice.choice(COMMANDS), threadId=1) for seq in range(1000)))
    for _ in range(500):
        at = dice.randrange(len(data))
        data[at : at + dice.randrange(4)] = dice.randbytes(dice.randrange(4))
    assert served(bytes(data) + b" " * 20_000 + request(5000, "disconnect"))[-1]["request_seq"] == 5000


@pytest.mark.parametrize("seed", range(3))
def test_any_requests_in_any_order(seed, tmp_path):
    for name, text in PROGRAMS.items():
        (tmp_path / name).write_text(text)
    dice, responses, arrived = random.Random(seed), [], threading.Condition()
    opening = [("initialize", {}), ("launch", {"program": list(PROGRAMS)[seed % 3], "stopOnEntry": True})]
    script = [*opening, ("configurationDone", {})]
    for _ in range(800):
        arguments = {name: dice.choice(values) for name, values in USUAL.items() if dice.random() < 0.9}
        for _ in range(dice.choice([0, 0, 0, 1, 10])):
            arguments = spoiled(arguments, dice) if dice.random() < 0.5 else arguments
            arguments = arguments if isinstance(arguments, dict) else {}
        script.append((dice.choice(COMMANDS), arguments))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*STEPWELL, "dap"], cwd=tmp_path, **pipes) as adapter:

        def listen():
            reader = Reader()
            while chunk := adapter.stdout.read1():
                with arrived:
                    responses.extend(each for each in reader.feed(chunk) if each["type"] == "response")
                    arrived.notify()

        listener = threading.Thread(target=listen)
        listener.start()
        try:
            for seq, (command, arguments) in enumerate(script, 1):
                adapter.stdin.write(request(seq, command, **arguments))
                if dice.random() < 0.7:  # the others pile up
                    adapter.stdin.flush()
                    with arrived:
                        assert arrived.wait_for(lambda seq=seq: len(responses) == seq, 30), (command, arguments)
            adapter.stdin.close()
            assert (adapter.wait(30), adapter.stderr.read()) == (0, b"")
        finally:
            adapter.kill()
            listener.join()
    assert sorted(each["request_seq"] for each in responses) == list(range(1, len(script) + 1))
    assert [each for each in responses if "internal error" in json.dumps(each)] == []
    assert {"setBreakpoints", "pause", "restart"} <= {each["command"] for each in responses if each["success"]}
