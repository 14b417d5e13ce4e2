# What stepwell adds to an interactive POSIX sh, where there is no bash. See prelude.bash for the reasons they share.
#
# It is given the same. Descriptors end at 9. Ours: 3 our input, 4 the commands' stderr, 5 nothing, 6 the first stdout,
# 7 reports.

unset ENV HISTFILE TMOUT MAILCHECK
exec 7>&"$__sw_reports" 8>&-
if [ -c /dev/null ]; then exec 5<>/dev/null; fi
exec 3<&0 4>&1 6>&1 2>&5
__sw_status=0 __sw_flags= __sw_live= __sw_back= __sw_tells_flushed=1
__sw_newline='
'

__sw_tell() { command printf '\036%s %s\037' "$__sw_mark" "$1"; }

__sw_begin() {
    __sw_text=$1 __sw_role=${2-} __sw_outcome= __sw_busy=1
    trap - INT
    __sw_tell started >&7
}

__sw_resume() {
    __sw_live=1
    [ -z "$__sw_flags" ] || set "-$__sw_flags"
    return "$__sw_status"
}

__sw_return() { return "$__sw_status"; }

__sw_pause() {
    [ "$__sw_live" ] || return 0
    set -- "$-"
    set +aevx
    __sw_flags= __sw_live=
    for __sw_flag in a e v x; do
        case $1 in *$__sw_flag*) __sw_flags=$__sw_flags$__sw_flag ;; esac
    done
}

__sw_note() {
    __sw_pause
    __sw_status=$2 __sw_outcome="$1 $2"
}

__sw_visit() {
    __sw_back=$PWD __sw_before=${OLDPWD-}
    CDPATH= command cd -- "$1" || __sw_leave error 1
}

# An expansion error unwinds as far as the `command eval` that runs the step.
__sw_leave() {
    __sw_note "$@"
    { : "${__sw_never_set?}"; } 2>&-
}

__sw_exit() {
    set -- "${1-$?}"
    if [ "$__sw_role" = closer ] || [ "$(exec "$__sw_sh" -c 'echo "$PPID"')" != "$$" ]; then \exit "$1"; fi
    __sw_leave exit "$1"
}

__sw_restart() { __sw_leave restart 0; }

__sw_snapshot() {
    set
    command printf '\0'
    export -p
    readonly -p
    command printf '\0'
    alias
    command printf '\0%s\0%s\0%s\0' "$PWD" "${OLDPWD-}" "$-$__sw_flags"
    umask
    command printf '\0%s\n' "${!:-}"
    jobs -p
}

__sw_end() {
    set -- "${1-$?}"
    trap '' INT
    [ "$__sw_busy" ] || return 0
    __sw_busy=
    [ "$__sw_outcome" ] || __sw_note cut "$1"
    unset __sw_text
    # busybox writes its prompts to stdout.
    PS1= PS2=
    if [ "$__sw_back" ]; then command cd -- "$__sw_back"; OLDPWD=$__sw_before __sw_back=; fi
    { __sw_tell state; __sw_snapshot; __sw_tell "done - $__sw_outcome"; } >&7
    [ -z "$__sw_tells_flushed" ] || __sw_tell flushed >&6
    if [ "$__sw_role" = opener ]; then
        while IFS= command read -r __sw_line || \exit; [ "$__sw_line" != "$__sw_mark back" ]; do :; done
    fi
}

__sw_sh=$(command -v sh) __sw_busy=1 __sw_role=
eval "$__sw_more"
unset __sw_more
alias exit=__sw_exit logout=__sw_exit
__sw_tell "hello $$ $(id -u) \\command eval \"\$__sw_text\"" >&7
__sw_end 0
