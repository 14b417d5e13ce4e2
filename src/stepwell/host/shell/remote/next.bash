# What a bash on a target's terminal has beside its prelude. 234 becomes that terminal.

exec 234<&9 9<&-
__sw_sh=$(command -v sh) __sw_stty=$(command -v stty) __sw_signs=234 __sw_saving=
__sw_usual=$("$__sw_stty" -g <&234)

# The encoder starts programs, and takes longer than most commands. So it gets the report only behind saved output.
__sw_report() {
    if [[ $__sw_saving ]]; then
        __sw_saving=
        { __sw_tell state; __sw_snapshot; __sw_tell "done $__sw_forgiven $__sw_outcome"; } >&231
    else
        __sw_tell state >&234
        __sw_quote "$(__sw_gap="\035$__sw_mark"; __sw_snapshot)" >&234
        __sw_tell "done $__sw_forgiven $__sw_outcome" >&234
    fi
}

# In messages that are short enough to be written at once. Each cut costs as much as the text is long, hence two loops.
__sw_quote() {
    builtin local LC_ALL=C text part i j
    builtin printf -v text %q "$1"
    for ((i = 0; i < ${#text}; i += 36000)); do
        part=${text:i:36000}
        for ((j = 0; j < ${#part}; j += 900)); do __sw_tell "quoted ${part:j:900}"; done
    done
    __sw_tell "unquote ${#text}"
}

# It turns echo and line editing off before it shows its prompt, and that prompt says that we may send.
__sw_next() {
    builtin local IFS= TMOUT= ready=$'\036'"$__sw_mark flushed"$'\037'
    while builtin read -rs -d $'\037' -p "$ready" __sw_line <&234 2>&233; do
        [[ $__sw_line != *"$__sw_mark +"* ]] || { builtin printf -v __sw_line %b "${__sw_line#*"$__sw_mark +"}"; return; }
    done
    __sw_hang_up
}

__sw_hang_up() {
    for __sw_line in $(builtin jobs -p); do builtin kill -HUP -- "-$__sw_line"; done
    builtin exit
}
