# Runs on the far side, in any POSIX shell, in front of the shell that runs the steps. Signals do not cross a link,
# so this loop passes lines on to that shell, and itself runs those that start with its mark.
#
# Given: $mark.

tell() { printf '\036%s %s\037' "$mark" "$1"; }

list_processes() {
    if [ -r /proc/self/stat ]; then
        for file in /proc/[0-9]*/stat; do
            { read -r line <"$file"; } 2>&- && tell "process ${line%% *} () ${line##*) }"
        done
    else
        ps -A -o pid= -o ppid= -o pgid= -o stat= 2>&- | while read -r line; do tell "process $line"; done
    fi
    tell listed
} >&4

relay() {
    LC_ALL=C shell=
    trap '' PIPE
    while IFS= read -r line; do
        case $line in
            "$mark relay "*) eval "${line#"$mark relay "}" 4>&2 >&2 ;;
            *) printf '%s\n' "$line" 2>&- ;;
        esac
    done
    # The link is gone, so hang up as a terminal would.
    kill -s HUP $shell 0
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

# Descriptor 5 is left at the end of an empty pipe.
{ : | { relay <&3 3<&- | interactive 3<&-; } 5<&0; } 3<&0
