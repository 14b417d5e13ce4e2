"""Programs that take the arguments which the manuals of kubectl, oc and docker give, and then run a local shell.

Like the real ones, they pass input on only with -i. With -t they want a terminal, and put another in between.
"""

import sys

from tests.host.rig import install

CONTAINERS = f"""#!{sys.executable} -IS
import argparse, os, shlex, sys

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
if given["tty"] and not os.isatty(0):
    sys.exit("the input device is not a TTY")
if given["target"] == "missing":
    sys.exit('Error from server (NotFound): pods "missing" not found')
if not (given.get("stdin") or given.get("interactive") or "no_tty" in given):
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
print("Defaulted container to app", file=sys.stderr, flush=True)
command = command or ["sh"]
if given["tty"]:
    command = ["script", "-qec", "exec " + shlex.join(command), "/dev/null"]
elif os.isatty(0):
    command = ["sh", "-c", 'cat | "$@" 2>&1 | cat', "sh", *command]
os.execvpe(command[0], command, {{"PATH": os.environ["PATH"], "INSIDE": given["target"]}})
"""


def install_container_tools(folder):
    """Returns the environment in which they are found. Inside, $INSIDE names the pod or container."""
    for name in ("kubectl", "oc", "docker"):
        environment = install(folder, name, CONTAINERS)
    return environment
