# Lists the far side's processes, in any POSIX shell.
#
# Given: $mark.

tell() { printf '\036%s %s\037' "$mark" "$1"; }

# processes COMMAND: runs it for each line, which is as in /proc/PID/stat, or else: id, parent, group, state, name.
processes() {
    if [ -r /proc/self/stat ]; then
        for file in /proc/[0-9]*/stat; do
            read -r line <"$file" && "$1" "$line"
        done
    else
        ps -A -o pid= -o ppid= -o pgid= -o stat= -o comm= | while read -r line; do "$1" "$line"; done
    fi
} 2>&-

tell_process() { tell "process $1"; }

list_processes() {
    processes tell_process
    tell listed
}
