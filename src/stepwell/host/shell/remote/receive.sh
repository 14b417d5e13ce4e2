# Reads our next message from the terminal into $__sw_line, in any POSIX shell. Fails once the terminal has hung up.
# Keys that no command read, and what was meant for another shell, lack the mark, and so are never run.
#
# Given: $__sw_mark.

__sw_receive() {
    __sw_line= __sw_misses=0
    while [ -t 0 ] && [ "$__sw_misses" -lt 5000 ]; do
        IFS= command read -r __sw_piece || __sw_misses=$((__sw_misses + 1))
        case $__sw_piece in
            "$__sw_mark +"*) __sw_line=$__sw_line${__sw_piece#*+} ;;
            "$__sw_mark .") __sw_line=$(command printf %b "$__sw_line"); unset __sw_piece; return 0 ;;
        esac
    done
    return 1
}
