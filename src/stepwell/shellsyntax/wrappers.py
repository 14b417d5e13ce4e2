"""Programs that run another command: sudo, xargs, ssh, kubectl exec, sh -c and their like."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from stepwell.shellsyntax.arguments import VALUED, has_option, operand_indexes
from stepwell.shellsyntax.risk import Risk
from stepwell.shellsyntax.words import Word

Words = Sequence[Word]
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ash", "ksh"})


class Handoff(NamedTuple):
    words: Words  # the command handed over
    reread: bool = False  # they are joined and read as shell again
    remote: bool = False  # on another machine, or in a container
    empty: Literal["nothing", "shell", "broken"] = "nothing"  # what it gives when there is no command
    attached: bool = True  # the command gets our input, without which a shell ends at once
    risk: Risk = "read"  # of the wrapper itself


class Prefix(NamedTuple):
    """A wrapper that is written: options, some operands of its own, then the command."""

    valued: str = ""
    own_operands: int = 0
    handoff: Handoff = Handoff(())


ACTS = Handoff((), risk="change")
ENTERS = Handoff((), empty="shell")
FANS_OUT = Handoff((), reread=True, remote=True)
SSH = "-b -B -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
PREFIXES = {
    "env": Prefix("-u -C --unset --chdir"),
    "command": Prefix(),
    "builtin": Prefix(),
    "time": Prefix("-f"),
    "nice": Prefix("-n"),
    "ionice": Prefix("-c -n"),
    "stdbuf": Prefix("-i -o -e"),
    "timeout": Prefix("-k -s --signal --kill-after", 1),
    "sshpass": Prefix("-p -f -d"),
    "xargs": Prefix("-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter"),
    "watch": Prefix("-n --interval", 0, Handoff((), reread=True)),
    "eval": Prefix("", 0, Handoff((), reread=True)),
    "parallel": Prefix("-j -n -N", 0, Handoff((), reread=True, risk="change")),
    "exec": Prefix("-a", 0, ACTS),
    "nohup": Prefix("", 0, ACTS),
    "setsid": Prefix("", 0, ACTS),
    "coproc": Prefix("", 0, ACTS),
    "flock": Prefix("-w -E", 1, ACTS),
    "strace": Prefix("-e -o -p -s -u", 0, ACTS),
    "chpst": Prefix("-u -e -U", 0, ACTS),
    "chroot": Prefix("", 1, ENTERS),
    "nsenter": Prefix("-t --target -S -G", 0, ENTERS),
    "unshare": Prefix("", 0, ENTERS),
    "toolbox": Prefix("", 0, ENTERS),
    "mosh": Prefix("-p", 1, Handoff((), remote=True, empty="shell")),
    "pdsh": Prefix("-w -x -l -f -g -R -t -u", 0, FANS_OUT),
    "clush": Prefix("-w -x -l -f -g -t -u", 0, FANS_OUT),
    "pssh": Prefix("-h -H -l -p -t -x -O", 0, FANS_OUT),
}


def handoffs(program: str, words: Words) -> list[Handoff]:
    """What the program would run, given the words after its name. Empty if it is no wrapper."""
    texts = [word.text for word in words]
    if program in SPECIAL:
        return SPECIAL[program](words, texts)
    if program in PREFIXES:
        valued, own_operands, handoff = PREFIXES[program]
        rest = _after(words, valued, own_operands)
        options = texts[: len(words) - len(rest)]
        if program == "command" and has_option(options, "-v", "-V"):
            return [Handoff(())]
        unclear = program in ("env", "time", "ionice") and has_option(options, "-S", "--split*", "-o", "--out*", "-p")
        return [handoff._replace(words=rest, risk="change" if unclear else handoff.risk)]
    if "ssh" in texts[:2] and program not in ("git", "systemctl", "service", "grep", "man", "which", "echo", "pgrep"):
        return _tool_ssh(program, words, texts)
    return []


def guessed_handoff(words: Words) -> Handoff | None:
    """For a program that is not known: what follows `--`, `exec` or `run` may be a command."""
    texts = [word.text for word in words]
    if "--" in texts[:-1]:
        return ACTS._replace(words=words[texts.index("--") + 1 :])
    if texts[:2] == ["netns", "exec"]:
        return ACTS._replace(words=words[3:])
    if texts[:2] == ["ssm", "start-session"]:
        return Handoff((), remote=True, empty="shell")
    return ACTS._replace(words=words[1:]) if texts[1:] and texts[0] in ("exec", "run") else None


def _after(words: Words, valued: str, own_operands: int = 0) -> Words:
    indexes = operand_indexes([word.text for word in words], valued.split())
    return words[indexes[own_operands] :] if len(indexes) > own_operands else ()


def _value(words: Words, pattern: str) -> Words:
    """The value of an option, as a word."""
    for index, word in enumerate(words):
        name, equals, value = word.text.partition("=")
        if re.fullmatch(pattern, name):
            return [word._replace(text=value)] if equals else words[index + 1 : index + 2]
    return ()


def _sudo(words: Words, texts: list[str]) -> list[Handoff]:
    rest = _after(words, "-u -g -h -p -C -D -R -T -U -r -t --user --group")
    options = texts[: len(words) - len(rest)]
    if has_option(options, "-e", "--edit"):
        return [ACTS]
    if has_option(options, "-i", "-s", "--login", "--shell"):
        return [Handoff(rest, empty="shell")]
    return [Handoff(rest, empty="broken" if has_option(options, "-u", "--user") else "nothing")]


def _su(words: Words, texts: list[str]) -> list[Handoff]:
    if script := _value(words, r"-\w*c|--command"):
        return [Handoff(script, reread=True)]
    return [Handoff(words[texts.index("--") + 1 :] if "--" in texts else (), empty="shell")]


def _shell(words: Words, texts: list[str]) -> list[Handoff]:
    rest = _after(words, "-o -O --rcfile")
    options = texts[: len(words) - len(rest)]
    if has_option(options, "-c"):
        return [Handoff(rest[:1], reread=True)]
    is_script = rest and not has_option(options, "-s")
    return [] if is_script or has_option(options, "--version", "--help") else [ENTERS]


def _ssh(words: Words, texts: list[str]) -> list[Handoff]:
    rest = _after(words, SSH, 1)
    options = [text[:2] if text[:2] in SSH.split() else text for text in texts[: len(words) - len(rest)]]
    if has_option(options, "-N", "-O", "-W", "-V", "-G", "-Q") or not _after(words, SSH):
        return [ACTS._replace(remote=True)]
    runs_here = any("command" in text.lower() for text in texts[: len(words) - len(rest)])  # ProxyCommand
    return [Handoff(rest, True, True, "shell", not has_option(options, "-n", "-f"), "change" if runs_here else "read")]


def _tool_ssh(program: str, words: Words, texts: list[str]) -> list[Handoff]:
    """`gcloud compute ssh`, `vagrant ssh`, `knife ssh` and others."""
    rest = words[texts.index("ssh") + 1 :]
    if program == "knife":
        return [FANS_OUT._replace(words=_after(rest, "-a -C -x -i -p", 1))]
    if program not in ("gcloud", "vagrant", "minikube", "virtctl", "tsh", "az", "cf", "bosh", "docker-machine", "fly"):
        return []
    command = _value(rest, "-c|--command") or (_after(words[texts.index("--") + 1 :], SSH) if "--" in texts else ())
    if program in ("tsh", "docker-machine", "minikube"):
        command = command or _after(rest, SSH + " -n", program != "minikube")
    return [Handoff(command, reread=True, remote=True, empty="shell", risk="change")]


def _kubectl(words: Words, texts: list[str]) -> list[Handoff]:
    indexes = operand_indexes(texts, VALUED["kubectl"].split())
    verb = texts[indexes[0]] if indexes else ""
    if verb not in ("exec", "rsh", "debug", "run", "node-shell"):
        return []
    if "--" in texts:
        rest = words[texts.index("--") + 1 :]
    else:
        rest = words[indexes[2] :] if len(indexes) > 2 and verb in ("exec", "rsh") else ()
    attached = has_option(texts[: len(words) - len(rest)], "-i", "--stdin") or verb in ("rsh", "node-shell")
    if verb == "run" and not attached:
        return []
    empty: Literal["shell", "broken"] = "broken" if verb == "exec" else "shell"
    return [Handoff(rest, False, True, empty, attached, "read" if verb in ("exec", "rsh") else "change")]


def _oc(words: Words, texts: list[str]) -> list[Handoff]:
    """Unlike kubectl's, its `debug` attaches by itself."""
    return [each._replace(attached=each.attached or "debug" in texts) for each in _kubectl(words, texts)]


def _docker(words: Words, texts: list[str], compose: bool = False) -> list[Handoff]:
    indexes = operand_indexes(texts, VALUED["docker"].split())
    if indexes and texts[indexes[0]] in ("compose", "container"):
        compose = texts[indexes.pop(0)] == "compose"
    if len(indexes) < 2 or (verb := texts[indexes[0]]) not in ("exec", "run"):
        return []
    options = texts[indexes[0] : indexes[1]]
    rest = words[indexes[2] :] if len(indexes) > 2 else ()
    attached = (compose or has_option(options, "-i", "--interactive")) and not has_option(options, "-d", "--detach")
    if verb == "exec":
        return [Handoff(rest, remote=True, empty="broken", attached=attached)]
    image = texts[indexes[1]].rpartition("/")[2].partition(":")[0]
    entry = [word.text.rpartition("/")[2] for word in _value(words, "--entrypoint")]
    is_shell = image in ("ubuntu", "debian", "alpine", "busybox", "fedora", "centos") or not SHELLS.isdisjoint(entry)
    return [Handoff(rest, False, True, "shell" if attached and is_shell else "nothing", attached, "change")]


def _find(words: Words, texts: list[str]) -> list[Handoff]:
    found, start = [], None
    for index, text in enumerate([*texts, ";"]):
        if start is None and text in ("-exec", "-execdir", "-ok", "-okdir"):
            start = index + 1
        elif start is not None and text in (";", "+"):
            found.append(Handoff(words[start:index]))
            start = None
    return found


def _ansible(words: Words, texts: list[str]) -> list[Handoff]:
    return [FANS_OUT._replace(words=script, risk="change")] if (script := _value(words, "-a|--args")) else []


SPECIAL: Mapping[str, Callable[[Words, list[str]], list[Handoff]]] = {
    **dict.fromkeys(SHELLS, _shell),
    **dict.fromkeys(("docker", "podman", "nerdctl", "crictl"), _docker),
    **dict.fromkeys(("kubectl", "k", "kubecolor"), _kubectl),
    "docker-compose": lambda words, texts: _docker(words, texts, compose=True),
    "trap": lambda words, texts: [Handoff(_after(words, "")[:1], reread=True)],
    "oc": _oc,
    "sudo": _sudo,
    "doas": _sudo,
    "su": _su,
    "runuser": _su,
    "ssh": _ssh,
    "find": _find,
    "ansible": _ansible,
}
