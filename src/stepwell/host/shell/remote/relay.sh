# Runs on the far side, in any POSIX shell, in front of the shell that runs the steps. Signals do not cross a link,
# so this loop passes lines on to that shell, and itself runs those that start with its mark.
#
# Given: $mark, and processes.sh.

print_line() { printf '%s\n' "$1"; }

# As a terminal would. A bash that is running a sourced file does not pass the signal on to its jobs.
hang_up() {
    [ "${shell:-0}" -gt 1 ] || return
    table=$(processes print_line) family=" $shell " known=
    while [ "$family" != "$known" ]; do
        known=$family
        family=$(printf '%s\n' "$table" | {
            while read -r id parent rest; do
                case $parent in \(*) rest="$parent $rest"; set -- ${rest##*) }; parent=$2 ;; esac
                case " $spared " in *" $id "*) continue ;; esac
                case $known in *" $id "*) ;; *" $parent "*) known="$known$id " ;; esac
            done
            echo "$known"
        })
    done
    kill -s HUP $family
}

relay() {
    LC_ALL=C shell= spared=
    trap '' PIPE
    while IFS= read -r line; do
        case $line in
            "$mark relay "*) eval "${line#"$mark relay "}" >&2 ;;
            *) printf '%s\n' "$line" 2>&- ;;
        esac
    done
    hang_up
}

# An interactive bash would cut the person's history file to its default size.
interactive() {
    unset PROMPT_COMMAND ENV
    if [ "$(command -v bash)" ]; then
        tell "dialect bash" >&2
        HISTFILE= bash --norc --noprofile --noediting -i
    else
        tell "dialect sh" >&2
        HISTFILE= sh -i
    fi
    tell "died $?" >&2
}

# A service that has the shell's output would die of SIGPIPE at its first line after the link has closed. So the
# output goes through a cat, and then another reads on. Nothing waits for them.
forward() {
    { (trap '' HUP TERM; cat; exec cat >/dev/null) <&4 4<&- 3<&- 5<&- 2>/dev/null & } 4<&0
}

steps() {
    if [ -c /dev/null ] && [ "$(command -v cat)" ]; then interactive | forward; else interactive; fi
}

# Descriptor 5 is left at the end of an empty pipe.
{ : | { relay <&3 3<&- | steps 3<&-; } 5<&0; } 3<&0
