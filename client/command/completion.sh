# shellcheck shell=bash disable=SC2034,SC2154 # bash-completion sets cur, prev, words and cword
# Completes shore's commands and options from its help, its recipes, and objects and columns from the store.

# Offers those of the lines on standard input that start with the current word. They are never evaluated.
_shore_offer() {
    local candidate typed=${cur//\\/}
    while IFS= read -r candidate; do
        [[ $candidate != "$typed"* ]] || COMPREPLY+=("$(printf %q "$candidate")")
    done
}

# Prints a query's sub-objects or columns: the names at the second level of its JSON, under the given key.
_shore_names() {
    local key=$1
    shift
    "$program" query --timeout 2 "${store[@]}" -- "$@" 2>/dev/null |
        sed -n "/^  \"$key\": [[{]\$/,/^  []}]/s/^    \"\\([^\"]*\\)\".*/\\1/p"
}

_shore_objects() {
    local typed=${cur//\\/} name
    if [[ $typed != */* ]]; then
        _shore_names objects
        return
    fi
    while IFS= read -r name; do
        printf '%s\n' "${typed%/*}/$name"
    done < <(_shore_names objects "${typed%/*}")
}

# Sets $command, $operands, $store, and $value_of if the current word is an option's value.
_shore_parse() {
    local index word
    for ((index = 1; index < cword; index++)); do
        word=${words[index]//\\/}
        if [[ -n $value_of ]]; then
            word=$value_of=${word/#\~/$HOME}
            value_of=
        elif [[ $word == --?* && $word != *=* ]]; then
            ! grep -qE -- "^  $word [A-Z]" <<<"$help" || value_of=$word
        elif [[ $word != -* && -z $command ]]; then
            command=$word
            help=$("$program" "$command" --help 2>/dev/null)
        elif [[ $word != -* ]]; then
            operands+=("$word")
        fi
        [[ ! $word =~ ^--(url|config|key|server-key)= ]] || store+=("$word")
    done
}

_shore() {
    local cur prev words cword program=${1/#\~/$HOME} command='' value_of='' help operands=() store=() placeholders
    _init_completion -n =: || return
    help=$("$program" --help 2>/dev/null)
    _shore_parse

    if [[ $command == run && $cur != -* && -z $value_of ]]; then
        mapfile -t COMPREPLY < <(((${#operands[@]})) || compgen -c -- "$cur")
    elif [[ $value_of == --recipe || ($command == recipes && $cur != -* && -z $value_of) ]]; then
        _shore_offer < <("$program" recipes 2>/dev/null | sed -n 's/^\([^ ]\+\).*/\1/p')
    elif [[ -n $value_of ]]; then
        return
    elif [[ $cur == -* ]]; then
        _shore_offer < <(sed -n 's/^  \(--[a-z-]*\).*/\1/p' <<<"$help")
    elif [[ -z $command ]]; then
        _shore_offer < <(sed -n 's/^  \([a-z]\+\)  .*/\1/p' <<<"$help")
    else
        read -ra placeholders < <(sed -n '1{s/.*\[OPTION\]\.\.\. //; s/[][]//g; p}' <<<"$help")
        case ${placeholders[${#operands[@]}]:-} in
        *DOID | PATTERN) [[ $command == import ]] || _shore_offer < <(_shore_objects) ;;
        COLUMN) _shore_offer < <(_shore_names columns "${operands[0]}") ;;
        [a-z]*) _shore_offer < <(printf '%s\n' "${placeholders[@]}" | tr '|' '\n' | grep -x '[a-z]\+') ;;
        esac
    fi
}

# Where nothing is offered, the shell completes names of files.
complete -o default -F _shore shore
