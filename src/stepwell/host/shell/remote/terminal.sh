# Runs on the far side's terminal, in any POSIX shell, around the shell that runs the steps. That shell never reads
# the terminal as its own input: it is fed one line over and over, which fetches our next message and runs it.
#
# Given: $__sw_mark, __sw_receive, $modes (the terminal's), $orders (the width that asks this shell for a signal, less
# the signal's number), and $attended. The terminal is descriptor 9.

tell() { printf '\036%s %s\037' "$__sw_mark" "$1"; }

feed() {
    printf '%s\n' "$greeting"
    while printf '%s\n' "$next"; do :; done
} 2>/dev/null

# Reports and saved output share the terminal with all that is printed. So they cross it in hexadecimal, in messages
# that are short enough to be written at once.
encode() {
    IFS='
'
    while hex=$(dd bs=32768 count=1 2>/dev/null | od -An -v -tx1) && [ "$hex" ]; do
        message=
        for row in $hex; do
            message=$message$row
            [ ${#message} -lt 800 ] || { tell "hex $message"; message=; }
        done
        tell "hex $message"
    done
}

# Sets $group to the terminal's foreground group, and fails if that is the shell's own.
in_foreground() {
    if read -r group <"/proc/$shell/stat"; then
        set -- ${group##*) }
        group=$6
    else
        group=$(ps -o tpgid= -p "$shell")
    fi
    [ "$((group))" -gt 1 ] && [ "$((group))" != "$shell" ]
}

nap() {
    if [ "${BASH_VERSION-}" ]; then read -r -t 0.25 _; [ $? -gt 128 ] && return; fi
    sleep 0.25 || sleep 1
}

# An interrupt is left to Ctrl-C, which also reaches a command under sudo.
send() {
    if [ "$1" = 2 ]; then tell interrupted; else kill "-$1" "-$2"; kill -CONT "-$2"; fi
}

# While a command runs, every key is the command's, and only the window's size still crosses each hop on the way.
# So a window of two rows asks for a signal. The shell gets an interrupt first, or it would go on with the command.
watch() {
    read -r shell || return
    sent= told=
    while [ -t 9 ] && nap && kill -0 "$shell"; do
        in_foreground || continue
        now=$(stty -a <&9) earlier=$group
        in_foreground && [ "$group" = "$earlier" ] || continue
        for number in 2 15 9; do
            case $now in *"rows 2; columns $((orders + number));"* | *" 2 rows; $((orders + number)) columns"*)
                kill -s INT "$shell"
                [ "$sent" = "$number $group" ] || send "$number" "$((group))"
                sent="$number $group" ;;
            esac
        done
        case $now in *-isig*) mode=raw ;; *-icanon*) mode=keys ;; *) continue ;; esac
        [ "$told" = "$mode $group" ] || tell "mode $mode"
        told="$mode $group"
    done
    # The system hangs up on the command once the leader of the session has gone.
    [ -t 9 ] || { kill -s INT "$shell"; kill -s KILL "$$"; }
} 2>/dev/null

# Nothing waits for these, since a job may keep their input open.
detached() { { (trap '' HUP INT QUIT TSTP TTOU; "$@" <&4 4<&- 7>&- 8>&- >&9 &) } 4<&0; }

# An interactive bash would cut the person's history file to its default size.
interactive() {
    unset PROMPT_COMMAND ENV
    feed 7>&- 8>&- | HISTFILE= sh -c 'echo $$ >&7; exec "$@" 6>&- 7>&-' sh "$@" 2>&9
    echo "$?" >&6
} 2>/dev/null

# With nobody there, commands must not take their output for a terminal.
steps() {
    if [ "$attended" ]; then interactive "$@" >&9; else interactive "$@" | detached cat; fi
}

exec 9<&0
trap : HUP INT
if [ "$(command -v bash)" ]; then
    tell "dialect bash"
    set -- bash --norc --noprofile --noediting -i
else
    tell "dialect sh"
    set -- sh -i
fi
__sw_receive && greeting=$__sw_line && __sw_receive && next=$__sw_line || exit
stty "$modes"
status=$({ { steps "$@" 8>&1 | detached encode 6>&-; } 7>&1 | detached watch 6>&-; } 6>&1)
# A shell that was killed has not handed the terminal back, and then there is no more to do.
trap '' TTIN TTOU
tell "died $status"
exec 2>/dev/null
stty -echo
while tell flushed && __sw_receive; do eval "$__sw_line"; done
