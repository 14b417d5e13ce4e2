# What stepwell adds to an interactive bash, 3.2 or later. Only an interactive one survives `set -u`, and can be made
# to leave a loop by an interrupt. Whole-line comments and indentation are not sent.
#
# Given: $__sw_mark; $__sw_reports, the descriptor for reports; $__sw_more, code to run before the first report.
# Our descriptors, which commands do not inherit:
#   231 reports    232 the commands' stderr    233 the first stdout    234 our input    235 nothing

set +H +o history
unset HISTFILE PROMPT_COMMAND TMOUT MAILCHECK IGNOREEOF
# A server has so many descriptors open that the one it gives us can be 231 itself.
[[ $__sw_reports == 231 ]] || eval "exec 231>&$__sw_reports $__sw_reports>&-"
# Between commands stderr leads nowhere, which hides prompts. A bare chroot has no /dev/null, but gives us 5.
if [[ -c /dev/null ]]; then exec 235<>/dev/null; else exec 235<&5; fi
exec 232>&1 233>&1 234<&0 2>&235 5<&-

# A command is run from a sourced file, in which bash does not announce jobs; in a function, `declare` would turn local.
if . /dev/fd/239 239<<<:; then
    __sw_depth=2
    __sw_runner='\builtin . /dev/fd/239 239<<<"\\builtin eval \"\$__sw_text\" 239<&-"'
else
    __sw_depth=1
    __sw_runner='\builtin eval "$__sw_text"'
fi
__sw_status=0 __sw_flags= __sw_busy= __sw_live= __sw_back= __sw_reporting= __sw_signs=231 __sw_gap='\0'

__sw_tell() { builtin printf '\036%s %s\037' "$__sw_mark" "$1"; }

__sw_in_subshell() { [[ $BASH_SUBSHELL != 0 || ${BASHPID:-$$} != "$$" ]]; }

# What stands around each command is kept here, since a target reads our lines byte by byte.
# The braces make an unset variable end all of the command. 230 carries an `exec 2>log` over to the next.
__sw_head=$'{ { \\__sw_resume && \\builtin :; } 2>&-\n'
__sw_tail=$'\n\n}; \\\n{ { \\__sw_note end "$?" "${PIPESTATUS[@]}"; } 2>&-; \\command exec 230>&2; }'

# __sw_begin TEXT ROLE
__sw_begin() {
    __sw_text=$__sw_head$1$__sw_tail __sw_role=${2-} __sw_outcome= __sw_forgiven=- __sw_busy=1
    builtin set -mE +H
    builtin trap '{ \__sw_failed "$?" "$BASH_COMMAND" "${PIPESTATUS[@]}"; } 2>&-' ERR
    builtin trap - INT
    __sw_tell started >&"$__sw_signs"
}

# The options that would harm or expose our own commands are on only from here to __sw_pause.
__sw_resume() {
    __sw_live=1
    [[ -z $__sw_flags ]] || builtin set "-$__sw_flags"
    return "$__sw_status"
}

__sw_return() { return "$__sw_status"; }

__sw_pause() {
    if [[ $__sw_live ]]; then
        builtin set -- "${-//[!aeuvx]/}"
        builtin set +aeuvx
        __sw_flags=$1 __sw_live=
    fi
    builtin unset PROMPT_COMMAND
    PROMPT_COMMAND='\__sw_end'
}

# __sw_visit DIRECTORY: until the command ends.
__sw_visit() {
    __sw_back=$PWD __sw_before=${OLDPWD-}
    CDPATH= builtin cd -- "$1" || __sw_leave error 1
}

# __sw_note HOW STATUS [STATUS OF EACH STAGE]
__sw_note() {
    __sw_pause
    [[ -z $__sw_outcome ]] || return 0
    __sw_status=$2
    builtin printf -v __sw_outcome '%s ' "$@"
}

# An interrupt is the one thing that unwinds all loops and functions and leaves the shell alive.
__sw_leave() {
    __sw_note "$@"
    # From a sourced file, an older bash would go back to dying of the signal.
    if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] > 500)); then builtin trap - INT; fi
    builtin kill -INT "$$"
    builtin :
}

# __sw_failed STATUS COMMAND [STATUS OF EACH STAGE]
__sw_failed() {
    if [[ -z $__sw_busy ]] || __sw_in_subshell; then return 0; fi
    if [[ $- != *e* ]]; then
        # Functions and sourced files were written to go on after a failure.
        ((${#FUNCNAME[@]} > __sw_depth)) && return 0
        [[ $1 == 141 ]] && __sw_forgiven=pipe && return 0
        [[ $1 == 1 ]] && __sw_searches "$2" && __sw_forgiven=grep && return 0
        __sw_judged "$2" && return 0
    fi
    __sw_leave error "$1" "${@:3}"
}

# Whether the command is, or saves the output of, a grep without -q.
__sw_searches() {
    builtin local search='(^|=[$"]*\(|=[$"]*\(.*\| *)(sudo +)?[efz]?grep ' quiet=' (-[a-zA-Z]*q|--quiet|--silent)'
    [[ $1 =~ $search && ! $1 =~ $quiet ]]
}

# Whether the next command reads the status, wherever this one stands in the text. bash respaces what it reports.
__sw_judged() {
    builtin local rest="${__sw_text%__sw_note end*}" failed="${1//[[:blank:]]/}"
    builtin local reads=$'^[;\n]+[^;|&\n(`]*(\\(\\()?\\$(\\{?\\?|\\{?PIPESTATUS)'
    [[ $rest == *'$?'* || $rest == *'${?}'* || $rest == *PIPESTATUS* ]] || return 1
    rest=${rest//[[:blank:]]/}
    [[ $failed && $rest == *"$failed"* ]] || return 1
    while [[ $rest == *"$failed"* ]]; do
        rest=${rest#*"$failed"}
        [[ $rest =~ $reads ]] || return 1
    done
}

exit() {
    {
        builtin set -- "${1-$?}"
        if __sw_in_subshell || [[ $__sw_role == closer ]]; then builtin :; else
            case ${1#-} in '' | *[!0-9]*) builtin set -- 2 ;; esac
            __sw_leave exit "$1"
        fi
    } 2>&-
    builtin exit "$1"
}
logout() { exit "$@"; }

# Stands for `exec $SHELL`, whose shell would not have this prelude.
__sw_restart() { __sw_leave restart 0; }

# Whether any is not ours. To print ours would be most of a snapshot's cost.
__sw_has_functions() {
    if builtin shopt -q extglob; then builtin set -- -s; else builtin set -- -u; fi
    builtin shopt -s extglob
    builtin compgen -A function -X '@(__sw_*|exit|logout)' >&235
    builtin set -- "$1" "$?"
    builtin shopt "$1" extglob
    [[ $2 != 1 ]]
}

__sw_snapshot() {
    # Before bash 4, `declare -p` needs names.
    if ((BASH_VERSINFO > 3)); then builtin declare -p; else builtin eval "builtin declare -p $__sw_names"; fi
    builtin printf "$__sw_gap"
    ! __sw_has_functions || builtin declare -f
    builtin printf "$__sw_gap"
    builtin alias -p
    builtin printf "$__sw_gap%s" "$PWD" "${OLDPWD-}" "$SHELLOPTS" "$__sw_flags" "${BASHOPTS-}" ''
    [[ ${BASHOPTS-} ]] || builtin shopt -s
    builtin printf "$__sw_gap"
    builtin umask
    builtin printf "$__sw_gap"
    builtin dirs -l -p
    builtin printf "$__sw_gap%s\n" "$!"
    builtin jobs -p
}
((BASH_VERSINFO > 3)) || builtin printf -v __sw_names '"${!%s@}" ' _ {a..z} {A..Z}

__sw_report() {
    { __sw_tell state; __sw_snapshot; __sw_tell "done $__sw_forgiven $__sw_outcome"; } >&231
    __sw_tell flushed >&233
}

# Also runs as PROMPT_COMMAND, since an interrupt discards the rest of its line.
__sw_end() {
    builtin set -- "$?"
    builtin trap '' INT
    # A report that broke off would be waited for in vain.
    [[ -z $__sw_reporting ]] || builtin exit 70
    [[ $__sw_busy ]] || return 0
    __sw_busy= __sw_reporting=1
    [[ $__sw_outcome ]] || __sw_note cut "$1"
    builtin unset __sw_text
    builtin export -n __sw_reporting __sw_forgiven __sw_back __sw_before
    if { builtin : >&230; }; then command exec 232>&230 230>&-; fi
    if [[ $__sw_back ]]; then builtin cd -- "$__sw_back"; OLDPWD=$__sw_before __sw_back=; fi
    __sw_report
    __sw_reporting=
    # Lines that were meant for the shell that an opener gave must never run in this one.
    if [[ $__sw_role == opener ]]; then
        while IFS= builtin read -r __sw_line || builtin exit; [[ $__sw_line != "$__sw_mark back" ]]; do builtin :; done
    fi
}

eval "$__sw_more"
unset __sw_more
__sw_pause
__sw_busy=1 __sw_role= __sw_outcome= __sw_forgiven=-
__sw_tell "hello $$ $EUID $__sw_runner" >&"$__sw_signs"
__sw_note end 0
__sw_end
