# What a POSIX sh on a target's terminal has beside its prelude. 3 becomes that terminal.

exec 3<&9 9<&-
__sw_stty=$(command -v stty) __sw_tells_flushed=
__sw_usual=$("$__sw_stty" -g <&3)

# The shell is fed this name. An interrupt makes it drop what it has read ahead, and any end of the name is harmless.
alias ______='\__sw_next; \command eval "unset __sw_line; $__sw_line"'

__sw_next() {
    __sw_end 130
    __sw_modes=$("$__sw_stty" -g <&3 && "$__sw_stty" -echo <&3)
    __sw_tell flushed >&6
    __sw_receive <&3 || __sw_hang_up
    "$__sw_stty" "$__sw_modes" <&3
}

__sw_hang_up() {
    set -- 1
    while command kill -s HUP "%$1" || [ "$1" -lt 20 ]; do set -- "$(($1 + 1))"; done
    \exit
}
