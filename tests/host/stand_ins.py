"""Programs that take the arguments which the manuals of kubectl, oc, docker and sudo give, and then run a local shell.

Like the real ones, they pass input on only with -i. Where those would make a terminal or refuse to, these fail.
"""

import sys

from tests.host.rig import install

CONTAINERS = f"""#!{sys.executable} -IS
import argparse, os, sys

tool, arguments, command = os.path.basename(sys.argv[0]), sys.argv[1:], []
parser = argparse.ArgumentParser(prog=tool, allow_abbrev=False)
verbs = parser.add_subparsers(dest="verb", required=True)

def verb(name, valued, switches):
    parser = verbs.add_parser(name, allow_abbrev=False)
    for flags in valued:
        parser.add_argument(*flags.split())
    for flags in switches:
        parser.add_argument(*flags.split(), action="store_true")
    parser.add_argument("target")
    return parser

if tool == "docker":
    valued = ["-e --env", "--env-file", "-u --user", "-w --workdir", "--detach-keys"]
    switches = ["-d --detach", "-i --interactive", "--privileged", "-t --tty"]
    verb("exec", valued, switches).add_argument("command", nargs=argparse.REMAINDER)
else:
    if "--" in arguments:
        arguments, command = arguments[: arguments.index("--")], arguments[arguments.index("--") + 1 :]
    valued = ["-c --container", "-n --namespace", "--context"]
    parser.add_argument("-n", "--namespace")
    verb("exec", valued, ["-i --stdin", "-q --quiet", "-t --tty"])
    if tool == "kubectl":
        verb("debug", [*valued, "--image", "--profile"], ["-i --stdin", "-q --quiet", "-t --tty"])
    else:
        verb("debug", [*valued, "--image"], ["-I --no-stdin", "-T --no-tty", "-t --tty"])
        verb("rsh", valued, ["-T --no-tty", "-t --tty"]).add_argument("command", nargs=argparse.REMAINDER)

given = vars(parser.parse_args(arguments))
command = command or given.get("command")
if given["verb"] == "exec" and not command:
    sys.exit("error: you must specify at least one command for the container")
if given["tty"]:
    sys.exit("the input device is not a TTY")
if given["target"] == "missing":
    sys.exit('Error from server (NotFound): pods "missing" not found')
if not (given.get("stdin") or given.get("interactive") or given.get("no_tty")):
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
print("Defaulted container to app", file=sys.stderr, flush=True)
command = command or ["sh"]
os.execvpe(command[0], command, {{"PATH": os.environ["PATH"], "INSIDE": given["target"]}})
"""

# With no terminal, sudo remembers a password for the process that called it.
SUDO = """#!/bin/sh
stamp=$(dirname "$0")/stamp.$PPID
case $1 in
    -S) read -r password; [ "$password" = "it's me" ] && touch "$stamp"; exit ;;
    -n) [ -e "$stamp" ] || { echo "sudo: a password is required" >&2; exit 1; }; shift ;;
esac
[ -e "$stamp" ] || { echo "sudo: a terminal is required to read the password" >&2; exit 1; }
[ "$1" = -i ] && set -- sh
AS=root exec "$@"
"""

# Like util-linux's, when its input is no terminal.
SU = """#!/bin/sh
printf 'Password: ' >&2
read -r password
[ "$password" = "it's me" ] || { echo "su: Authentication failure" >&2; exit 1; }
AS=root exec sh
"""


def install_container_tools(folder):
    """Returns the environment in which they are found. Inside, $INSIDE names the pod or container."""
    for name in ("kubectl", "oc", "docker"):
        environment = install(folder, name, CONTAINERS)
    return environment
