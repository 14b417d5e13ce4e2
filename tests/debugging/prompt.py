"""A person at `stepwell debug`, on a real pseudo-terminal."""

import os
import re

import pexpect

from tests.support import STEPWELL

PROMPT = "(stepwell)"
CONTROL = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]|\r")
# The line editor turns bracketed paste on when it starts to read, and off when it has a line.
READING, READ = "\x1b[?2004h", "\x1b[?2004l"


class Person:
    def __init__(self, folder, arguments, environment, declines=()):
        self.declines = declines
        env = {**os.environ, "TERM": "xterm", "NO_COLOR": "1", **environment}
        command = [*STEPWELL[1:], "debug", *arguments]
        self.child = pexpect.spawn(STEPWELL[0], command, cwd=folder, env=env, encoding="utf-8", dimensions=(40, 120))
        self.child.timeout, self.child.delaybeforesend = 60, None
        self.first_words = self.prompt()

    def prompt(self):
        """All that is shown up to the next prompt, and that prompt."""
        self.child.expect_exact(READING)
        shown = self.child.before
        while self.child.expect_exact([PROMPT, *self.declines]):  # a question with a prompt of its own
            self.child.send("\x03")
            self.child.expect_exact(READING)
            shown += self.child.before
        return CONTROL.sub("", shown + self.child.before + PROMPT)

    def send(self, keys):
        self.child.send(f"{keys}\r")
        self.child.expect_exact(READ)

    def type(self, *lines):
        """What the last of them shows."""
        for line in lines:
            self.send(line)
            shown = self.prompt()
        return shown

    def sees(self, text):
        self.child.expect_exact(text)

    def leave(self, keys="q\r"):
        self.child.send(keys)
        self.child.expect(pexpect.EOF)
        self.child.close()
        return self.child.exitstatus
