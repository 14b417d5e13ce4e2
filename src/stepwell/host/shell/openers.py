"""Rewrites a command that opens a shell, so that it passes its input on and asks for no terminal.

A terminal on the far side would cut lines at 4,096 bytes and mix the reports with the output.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from stepwell.host.shell.words import unquote

WRAPPERS = frozenset(
    {"sudo", "doas", "env", "exec", "command", "nice", "time", "timeout", "sshpass", "torsocks", "proxychains"}
)
KUBERNETES = frozenset({"kubectl", "oc"})
DOCKERS = frozenset({"docker", "podman", "nerdctl", "crictl", "docker-compose"})
ENTERING = frozenset({"exec", "run", "attach", "debug", "rsh"})
SSH_LETTERS_WITH_VALUE = "BbcDEeFIiJLlmOoPpQRSWw"
# Any other flag of these tools takes a value.
SWITCH = re.compile(
    r"-[ditPqT]+|-[ditPqT]*[^-ditPqT].+|--.*=.*"
    r"|--(tty|no-tty|no-TTY|stdin|interactive|rm|privileged|init|read-only|quiet|no-deps|service-ports|latest)"
)

_PIECE = re.compile(r"""\\.|\$'(?:[^'\\]|\\.)*'|'[^']*'|`(?:[^`\\]|\\.)*`|\$[({]|.""", re.S)
_PIECE_IN_QUOTES = re.compile(r"\\.|\$[({]|.", re.S)
_CLOSERS = {'"': '"', "$(": ")", "${": "}"}
_GAP = re.compile(r"(?:[ \t]|\\\n|#.*)*")
_OPERATORS = ";&|\n"


@dataclass
class _Word:
    gap: str
    text: str

    @property
    def name(self) -> str:
        return unquote(self.text).rpartition("/")[2]


def without_terminal(opener: str) -> str:
    """Ends with its last word, so that a redirection can follow."""
    words = list(_words(opener))
    while words and words[-1].text in (";", "\n"):
        words.pop()
    index, strangers, tool = 0, 0, ""  # strangers: words since the last known program that may be programs themselves
    while index < len(words):
        word, previous = words[index], words[index - 1].text if index else ""
        index += 1
        if word.name == "ssh":
            # `vagrant ssh` and the like have flags of their own.
            word.text += "" if strangers else " -T"
            index, strangers, tool = _rewrite_ssh(words, index), 0, ""
        elif word.text in ENTERING and (tool or strangers):
            index, strangers, tool = _rewrite_container(words, index, tool), 0, ""
        elif word.name in KUBERNETES | DOCKERS or (word.text == "compose" and tool):
            tool = word.name
        elif word.text == "--" or word.text in _OPERATORS:
            strangers, tool = 0, ""
        elif quoted := re.fullmatch(r"""(['"])(.* .*)\1""", word.text):  # a command for another shell
            if "#" not in quoted[2]:
                word.text = quoted[1] + without_terminal(quoted[2]) + quoted[1]
        elif word.name not in WRAPPERS and not previous.startswith("-") and not re.match(r"[-\d]|\w+=", word.text):
            strangers += 1
    return "".join(word.gap + word.text for word in words if word.text)


def program(opener: str) -> str:
    return next((word.name for word in _words(opener) if not re.match(r"\w+=", word.text)), "")


def _rewrite_ssh(words: list[_Word], index: int) -> int:
    """Returns where the remote command starts. Flags may stand on either side of the host."""
    host_seen = False
    while index < len(words) and words[index].text not in _OPERATORS:
        word = words[index]
        if flags := re.fullmatch(rf"-([^-{SSH_LETTERS_WITH_VALUE}]*)([{SSH_LETTERS_WITH_VALUE}]?)(.*)", word.text):
            switches, valued, value = flags.groups()
            word.text = _flag(switches.replace("t", "") + valued + value)
            index += bool(valued and not value)
        elif host_seen:
            break
        else:
            host_seen = True
        index += 1
    return index


def _rewrite_container(words: list[_Word], index: int, tool: str) -> int:
    """Returns where the command to run inside starts. `tool` is empty for one we do not know, such as an alias."""
    verb, has_input = words[index - 1], False
    flags_may_follow_name = tool not in DOCKERS and tool != "compose" and verb.text != "rsh"
    while index < len(words) and words[index].text != "--" and words[index].text not in _OPERATORS:
        word = words[index]
        index += 1
        if not word.text.startswith("-"):
            if flags_may_follow_name:
                continue
            break
        if not flags_may_follow_name and not SWITCH.fullmatch(word.text):
            index += 1
        if tool or word.text in ("-it", "-ti", "--tty"):
            word.text = _without_tty(word.text)
        has_input |= bool(re.match(r"-[dPqT]*i|--(stdin|interactive)(=true)?$", word.text))
    if "compose" in tool or (tool == "oc" and verb.text in ("rsh", "debug")):
        verb.text += " -T"
    elif tool and not has_input:
        verb.text += " -i"
    return index


def _without_tty(flag: str) -> str:
    if flag in ("--tty", "--tty=true", "-t=true"):
        return ""
    switches = re.match(r"-([ditPq]+)([^=].*)?$", flag)
    return _flag(switches[1].replace("t", "") + (switches[2] or "")) if switches else flag


def _flag(letters: str) -> str:
    return f"-{letters}" if letters else ""


def _words(text: str) -> Iterator[_Word]:
    """Less a comment at the end. Each operator character is a word."""
    position = 0
    while gap := _GAP.match(text, position):
        if gap.end() == len(text):
            return
        position = max(_end_of_word(text, gap.end()), gap.end() + 1)
        yield _Word(gap[0], text[gap.end() : position])


def _end_of_word(text: str, position: int) -> int:
    closers: list[str] = []
    while piece := (_PIECE_IN_QUOTES if closers[-1:] == ['"'] else _PIECE).match(text, position):
        if not closers and piece[0] in (" ", "\t", *_OPERATORS):
            break
        if closers and piece[0] == closers[-1]:
            closers.pop()
        elif piece[0] in _CLOSERS:
            closers.append(_CLOSERS[piece[0]])
        position = piece.end()
    return position
