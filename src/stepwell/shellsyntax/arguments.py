"""Options and operands, as far as they can be told apart without knowing the program."""

from collections.abc import Collection, Sequence

ALIASES = {
    **dict.fromkeys(("oc", "k", "kubecolor"), "kubectl"),
    **dict.fromkeys(("podman", "nerdctl"), "docker"),
    **dict.fromkeys(("egrep", "fgrep", "zgrep", "zegrep", "ggrep"), "grep"),
    **dict.fromkeys(("gawk", "mawk", "nawk"), "awk"),
    "gsed": "sed",
    "tofu": "terraform",
    "pip3": "pip",
    "python3": "python",
    "ip6tables": "iptables",
}
# Options that take the next word, for programs whose subcommand may come after them.
VALUED = {
    "kubectl": "-n --namespace --context --cluster --kubeconfig --as --user -s --server --token -c --container -o"
    " --output -l --selector -f --filename --request-timeout --image --profile --env --target -v --to-namespace",
    "docker": "-H --host --context -c --config -u --user -e --env -w --workdir -v --volume -p --publish --name -f"
    " --network --net --entrypoint --mount --platform --env-file --pid --cap-add",
    "helm": "-n --namespace --kube-context --kubeconfig",
    "git": "-C -c --git-dir --work-tree",
    "aws": "--profile --region --output --endpoint-url --query",
    "gcloud": "--project --zone --region --account --configuration --format",
    "systemctl": "-H --host -M -t --type -p --property --state",
    "etcdctl": "--endpoints --cacert --cert --key -w --write-out --user",
    "redis-cli": "-h -p -a -n -s -u --user",
    "ceph": "-c --conf --cluster -n --name --id -f --format",
    "ip": "-n -f",
    "ipmitool": "-I -H -U -P -p -L",
    "uniq": "-f -s -w",
    "date": "-d --date -r -f -v",
    "xxd": "-l -s -c -g",
    "crontab": "-u",
    "mount": "-t",
    "awk": "-F -v",
}


def program_name(word: str) -> str:
    name = word.rpartition("/")[2]
    return ALIASES.get(name, name)


def takes_value(word: str, valued: Collection[str]) -> bool:
    """`-u` takes the next word, and so does `-Hu`, but not `-uroot`."""
    if word in valued or word.startswith("--"):
        return word in valued
    letters = [f"-{letter}" in valued for letter in word[1:]]
    return any(letters) and letters.index(True) == len(letters) - 1 and word[1:].isalpha()


def operand_indexes(arguments: Sequence[str], valued: Collection[str]) -> list[int]:
    found: list[int] = []
    skip = False
    for index, word in enumerate(arguments):
        if skip:
            skip = False
        elif word == "--":
            return [*found, *range(index + 1, len(arguments))]
        elif word.startswith("-"):
            skip = takes_value(word, valued)
        else:
            found.append(index)
    return found


def operands(program: str, arguments: Sequence[str]) -> list[str]:
    return [arguments[index] for index in operand_indexes(arguments, VALUED.get(program, "").split())]


def has_option(arguments: Sequence[str], *options: str) -> bool:
    return any(is_option(word, option) for word in arguments if word.startswith("-") for option in options)


def is_option(word: str, option: str) -> bool:
    """A letter is also found among others, as -i is in -ni, and a final * stands for any ending."""
    if option.endswith("*"):
        return word.startswith(option[:-1])
    name = word.partition("=")[0]
    if len(option) == 2 and option[1].isalpha() and not word.startswith("--"):
        letters = next((index for index, letter in enumerate(name[1:]) if not letter.isalnum()), len(name))
        return option[1] in name[1 : letters + 1]
    return name == option
