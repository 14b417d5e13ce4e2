"""Programs that run another command: sudo, xargs, ssh, kubectl exec, sh -c and their like."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from stepwell.shellsyntax.arguments import Arguments, program_name
from stepwell.shellsyntax.guessing import Risk
from stepwell.shellsyntax.words import QUOTED, SEVERAL, Word

Words = Sequence[Word]
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ash", "ksh"})
SHELL_IMAGES = re.compile(
    r"ubuntu|debian|alpine|busybox|fedora|centos|(rocky|alma|amazon|oracle|arch)linux|ubi\d*(-\w+)?|leap|netshoot|bash"
)
# Tools whose `ssh` subcommand is followed by this many operands of its own, and then the command.
SSH_TOOLS = {"tsh": 1, "docker-machine": 1, "minikube": 0} | dict.fromkeys(
    ("gcloud", "vagrant", "virtctl", "az", "aws", "cf", "bosh", "fly", "flyctl", "doctl", "sft", "eb", "colima"), None
)


class Handoff(NamedTuple):
    words: Words  # the command handed over
    reread: bool = False  # they are joined and read as shell again
    remote: bool = False  # on another machine, or in a container
    empty: Literal["nothing", "shell", "broken"] = "nothing"  # what it gives when there is no command
    attached: bool = True  # the command gets our input, without which a shell ends at once
    risk: Risk = "read"  # of the wrapper itself
    sure: bool = True  # that these words are the command
    arguments: Arguments | None = None  # the wrapper's own


class Prefix(NamedTuple):
    """A wrapper that is written: its subcommands, options, some operands of its own, then the command."""

    own_operands: int = 0
    handoff: Handoff = Handoff(())
    script_options: tuple[str, ...] = ()  # each gives the command as one string of shell


ACTS = Handoff((), risk="change")
ENTERS = Handoff((), empty="shell")
ENTERS_REMOTE = Handoff((), remote=True, empty="shell", risk="change")
FANS_OUT = Handoff((), reread=True, remote=True)
PREFIXES = {
    **dict.fromkeys(("command", "builtin", "time", "nice", "ionice", "stdbuf", "sshpass", "busybox"), Prefix()),
    **dict.fromkeys(("setpriv", "torsocks", "proxychains", "bundle exec"), Prefix()),
    **dict.fromkeys(("timeout", "taskset", "chrt", "gosu", "su-exec"), Prefix(1)),
    **dict.fromkeys(("nohup", "setsid", "coproc", "exec", "strace", "ltrace", "chpst"), Prefix(0, ACTS)),
    **dict.fromkeys(("nsenter", "unshare", "pkexec", "run0"), Prefix(0, ENTERS)),
    **dict.fromkeys(("chroot", "ip netns exec", "aws-vault exec"), Prefix(1, ENTERS)),
    **dict.fromkeys(("pdsh", "clush", "pssh", "parallel-ssh"), Prefix(0, FANS_OUT)),
    **dict.fromkeys(("toolbox", "systemd-nspawn"), Prefix(0, ENTERS._replace(risk="change"))),
    **dict.fromkeys(("poetry shell", "pipenv shell", "sat bash"), Prefix(0, ENTERS._replace(risk="change"))),
    **dict.fromkeys(("lxc exec", "lxc shell", "incus exec", "incus shell"), Prefix(1, ENTERS_REMOTE)),
    **dict.fromkeys(("machinectl shell", "multipass shell", "multipass exec"), Prefix(1, ENTERS_REMOTE)),
    **dict.fromkeys(("distrobox enter", "nomad exec", "nomad alloc exec"), Prefix(1, ENTERS_REMOTE)),
    "toolbox enter": Prefix(1, ENTERS_REMOTE),
    "env": Prefix(0, Handoff(()), ("-S", "--split-string")),
    "eval": Prefix(0, Handoff((), reread=True)),
    "watch": Prefix(0, Handoff((), reread=True)),
    "parallel": Prefix(0, Handoff((), reread=True, risk="change")),
    "flock": Prefix(1, ACTS, ("-c", "--command")),
    "sg": Prefix(1, ENTERS._replace(reread=True), ("-c",)),
    "envdir": Prefix(1, ACTS),
    "mosh": Prefix(1, ENTERS._replace(remote=True)),
    "cephadm shell": Prefix(0, ENTERS._replace(remote=True)),
    "gds aws": Prefix(1),
    "knife ssh": Prefix(1, FANS_OUT),
}
PREFIX_PROGRAMS = frozenset(key.partition(" ")[0] for key in PREFIXES)


def handoffs(program: str, words: Words) -> list[Handoff]:
    """What the program would run, given the words after its name. Empty if it is no wrapper."""
    if special := SPECIAL.get(program) or SPECIAL.get(program_name(program)):
        return special(program, words)
    program = program_name(program)
    if program in SSH_TOOLS:
        return _tool_ssh(program, words)
    if program not in PREFIX_PROGRAMS:
        return []
    subcommands = [word.text for word in Arguments(program, words, 2).operands]
    for count in range(len(subcommands), -1, -1):
        if prefix := PREFIXES.get(" ".join((program, *subcommands[:count]))):
            return _prefix(Arguments(program, words, count + prefix.own_operands), prefix)
    return []


def guessed_handoff(words: Words) -> Handoff | None:
    """For a program that is not known: what follows `--`, `exec` or `run` may be a command, as may a last `bash`."""
    texts = [word.text for word in words]
    if "--" in texts[:-1]:
        return ACTS._replace(words=words[texts.index("--") + 1 :])
    if _ends_in_shell(words) and not {"exec", "run", "shell", "--pty", "-it", "-ti"}.isdisjoint(texts):
        return ENTERS_REMOTE._replace(words=words[-1:])
    return ACTS._replace(words=words[1:]) if texts[1:] and texts[0] in ("exec", "run") else None


def _ends_in_shell(words: Words) -> bool:
    return bool(words) and program_name(words[-1].text) in SHELLS


def _checked(handoff: Handoff, arguments: Arguments) -> list[Handoff]:
    """After an option that is not known, the command may start at another word."""
    if arguments.is_clear_before(len(arguments.words) - len(arguments.rest), lone_variables=True):
        return [handoff._replace(arguments=arguments)]
    words = handoff.words[-1:] if _ends_in_shell(handoff.words) else handoff.words
    return [handoff._replace(words=words, risk="change", sure=False, arguments=arguments)]


def _prefix(arguments: Arguments, prefix: Prefix) -> list[Handoff]:
    if arguments.program == "command" and arguments.has("-v", "-V"):
        return [Handoff(())]
    if arguments.program == "gds" and not arguments.rest:  # it logs in, or opens a browser
        return []
    handoff = prefix.handoff._replace(words=arguments.rest)
    if scripts := arguments.values(*prefix.script_options):
        handoff = handoff._replace(words=[*scripts[:1], *arguments.rest], reread=True)
    return _checked(handoff, arguments)


def _sudo(program: str, words: Words) -> list[Handoff]:
    arguments = Arguments("sudo", words, 0)
    if arguments.has("-e", "--edit"):
        return [ACTS]
    if arguments.has("-i", "-s", "--login", "--shell"):
        return _checked(Handoff(arguments.rest, empty="shell"), arguments)
    return _checked(Handoff(arguments.rest, empty="broken" if arguments.has("-u", "--user") else "nothing"), arguments)


def _su(program: str, words: Words) -> list[Handoff]:
    arguments = Arguments(program, words, 0)
    if arguments.has("-u", "--user"):
        return _checked(Handoff(arguments.rest, empty="broken"), arguments)
    arguments = Arguments(program, words)
    is_shell = all(program_name(word.text) in SHELLS for word in arguments.values("-s", "--shell"))
    risk: Risk = "read" if is_shell and len(arguments.operands) < 2 else "change"
    if scripts := arguments.values("-c", "--command", "--session-command"):
        return _checked(Handoff(scripts[-1:], reread=True, risk=risk), arguments)
    if extra := arguments.operands[1:]:  # they go to the shell
        return [each._replace(risk="change") for each in _shell("sh", extra) or [Handoff(extra)]]
    return _checked(ENTERS._replace(risk=risk), arguments)


def _shell(program: str, words: Words) -> list[Handoff]:
    arguments = Arguments("sh", words, 0)
    risk: Risk = "change" if arguments.has("--rcfile", "--init-file") else "read"
    if arguments.has("-c"):
        return _checked(Handoff(arguments.rest[:1], reread=True, risk=risk), arguments)
    is_script = arguments.rest and not arguments.has("-s")
    return [] if is_script or arguments.has("--version", "--help") else _checked(ENTERS._replace(risk=risk), arguments)


def _ssh(program: str, words: Words) -> list[Handoff]:
    arguments = Arguments(program, words, 1)
    if arguments.has("-N", "-O", "-W", "-V", "-G", "-Q", "-s") or not arguments.operands:
        return [ACTS._replace(remote=True)]
    # ProxyCommand and its like run a program, and -E writes a log.
    acts = arguments.has("-E", "-I") or any(
        re.search(r"(?i)command|provider|^\W", word.text) for word in arguments.values("-o")
    )
    attached = not arguments.has("-n", "-f")
    handoff = Handoff(arguments.rest, True, True, "shell", attached, "change" if acts else "read")
    is_forge = arguments.operands[0].text.startswith("git@")  # it only says who you are
    return _checked(handoff._replace(empty="nothing") if is_forge else handoff, arguments)


def _tool_ssh(program: str, words: Words) -> list[Handoff]:
    """`gcloud compute ssh`, `vagrant ssh`, `aws ssm start-session` and others."""
    arguments = Arguments(program, words)
    verbs = [word.text for word in arguments.operands[:3]]
    entering = ENTERS_REMOTE._replace(reread=True)
    if program == "aws" and verbs[:2] == ["ssm", "start-session"]:
        return [] if any("PortForwarding" in word.text for word in words) else [entering]
    if (program, *verbs[:2]) == ("aws", "ecs", "execute-command") or (program, *verbs[1:2]) == ("az", "exec"):
        return [entering._replace(words=_value(words, "--command|--exec-command"))]
    if "ssh" not in verbs or "--help" in (word.text for word in words) or {"config", "cert", "issue"} & {*verbs}:
        return []
    command = _value(words, "-[cC]|--command")
    if not command and (own := SSH_TOOLS[program]) is not None:
        command = Arguments(program, words, verbs.index("ssh") + 1 + own).rest
    elif not command and arguments.dashes is not None:
        command = Arguments("ssh", words[arguments.dashes + 1 :], 0).rest
    return [entering._replace(words=command)]


def _value(words: Words, pattern: str) -> Words:
    """The value of an option that no table has, as a word."""
    for index, word in enumerate(words):
        name, equals, value = word.text.partition("=")
        if re.fullmatch(pattern, name):
            return [word._replace(text=value)] if equals else words[index + 1 : index + 2]
    return ()


def _kubectl(program: str, words: Words) -> list[Handoff]:
    verbs = [word.text for word in Arguments("kubectl", words, 1).operands]
    if verbs not in (["exec"], ["rsh"], ["debug"], ["run"], ["node-shell"]):
        return []
    verb, arguments = verbs[0], Arguments("kubectl", words)
    if verb != "rsh" and arguments.dashes is not None:
        rest = words[arguments.dashes + 1 :]
        arguments = Arguments("kubectl", words[: arguments.dashes])
    elif verb in ("exec", "rsh"):
        arguments = Arguments("kubectl", words, 2)
        rest = arguments.rest
    else:
        rest = ()
    # Unlike kubectl's, the `debug` of oc attaches by itself.
    attached = arguments.has("-i", "--stdin") or verb in ("rsh", "node-shell") or (program, verb) == ("oc", "debug")
    if verb == "run" and not attached:
        return []
    risk: Risk = "read" if verb in ("exec", "rsh") else "change"
    return _checked(Handoff(rest, False, True, "broken" if verb == "exec" else "shell", attached, risk), arguments)


def _docker(program: str, words: Words) -> list[Handoff]:
    program = program_name(program)
    verbs = [word.text for word in Arguments(program, words, 2).operands]
    group = verbs[:1] in (["compose"], ["container"])
    if (verb := verbs[group : group + 1]) not in (["exec"], ["run"]):
        return []
    arguments = Arguments(program, words, group + 2)
    if len(arguments.operands) < group + 2:
        return []
    compose = program == "docker-compose" or verbs[0] == "compose"
    attached = (compose or arguments.has("-i", "--interactive")) and not arguments.has("-d", "--detach")
    if verb == ["exec"]:
        return _checked(Handoff(arguments.rest, remote=True, empty="broken", attached=attached), arguments)
    image = re.split("[:@]", arguments.operands[-1].text.rpartition("/")[2])[0]
    entry = arguments.values("--entrypoint")
    empty: Literal["shell", "nothing"] = "shell" if attached and SHELL_IMAGES.fullmatch(image) else "nothing"
    return _checked(Handoff([*entry[-1:], *arguments.rest], False, True, empty, attached, "change"), arguments)


def _filled(words: Words, replaced: str, shape: str) -> list[Word]:
    """The words, with `replaced` standing for text that comes from outside."""
    return [
        word._replace(shape=(word.shape or word.text).replace(replaced, shape), expands=True)
        if replaced in word.text
        else word
        for word in words
    ]


def _xargs(program: str, words: Words) -> list[Handoff]:
    arguments = Arguments(program, words, 0)
    if not (command := arguments.rest):
        return _checked(Handoff(()), arguments)
    if arguments.has("-I", "-i", "--replace"):
        replaced = [word.text for word in arguments.values("-I", "-i", "--replace")] or ["{}"]
        return _checked(Handoff(_filled(command, replaced[-1] or "{}", QUOTED)), arguments)
    end = command[-1].end
    return _checked(Handoff([*command, Word('"$@"', end, end, SEVERAL, True)]), arguments)


def _find(program: str, words: Words) -> list[Handoff]:
    found, start = [], None
    for index, text in enumerate([*(word.text for word in words), ";"]):
        if start is None and text in ("-exec", "-execdir", "-ok", "-okdir"):
            start = index + 1
        elif start is not None and text in (";", "+"):
            found.append(Handoff(_filled(words[start:index], "{}", f"./{QUOTED}")))
            start = None
    return found


def _ansible(program: str, words: Words) -> list[Handoff]:
    scripts = Arguments(program, words).values("-a", "--args")
    return [FANS_OUT._replace(words=scripts[-1:], risk="change")] if scripts else []


def _systemd_run(program: str, words: Words) -> list[Handoff]:
    arguments = Arguments(program, words, 0)
    attached = arguments.has("-t", "-P", "-S", "--pty", "--pipe", "--shell", "--scope")
    return _checked(Handoff(arguments.rest, empty="shell", attached=attached, risk="change"), arguments)


def _heroku(program: str, words: Words) -> list[Handoff]:
    """Its own options may also follow the command."""
    operands = Arguments(program, words).operands
    opens = len(operands) == 2 and operands[0].text == "run" and _ends_in_shell(operands)
    return [ENTERS_REMOTE._replace(words=operands[1:])] if opens else []


def _trap(program: str, words: Words) -> list[Handoff]:
    return [Handoff(Arguments(program, words, 0).rest[:1], reread=True)]


SPECIAL: Mapping[str, Callable[[str, Words], list[Handoff]]] = {
    **dict.fromkeys(SHELLS, _shell),
    **dict.fromkeys(("docker", "docker-compose", "crictl"), _docker),
    **dict.fromkeys(("sudo", "doas"), _sudo),
    **dict.fromkeys(("su", "runuser"), _su),
    **dict.fromkeys(("ssh", "autossh"), _ssh),
    "kubectl": _kubectl,
    "xargs": _xargs,
    "find": _find,
    "ansible": _ansible,
    "systemd-run": _systemd_run,
    "heroku": _heroku,
    "trap": _trap,
}
