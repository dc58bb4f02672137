// The scripts hold no names. They ask the fac being typed, so they never go out of date.
#include "cli/suggest.h"
#include "common/text.h"

#include <stdio.h>

#define SHELLS "bash|zsh|fish"

// bash cuts words at '=' and ':', so this one splits the line itself, and answers with the last piece only.
static const char bash[] =
    "_fac() {\n"
    "    local line=${COMP_LINE:0:COMP_POINT} words word\n"
    "    IFS=$' \\t' read -a words <<<\"${line}_\"\n"
    "    local last=$((${#words[@]} - 1))\n"
    "    words[last]=${words[last]%_}\n"
    "    local kept=${words[last]%\"$2\"}\n"
    "    COMPREPLY=()\n"
    "    while IFS=$'\\t' read -r word _; do\n"
    "        case $word in\n"
    "        :files) compopt -o default 2>/dev/null ;;\n"
    "        *) COMPREPLY+=(\"${word#\"$kept\"}\") ;;\n"
    "        esac\n"
    "    done < <(\"${1/#\\~/$HOME}\" " SUGGEST_WORD " \"${words[@]:1}\" 2>/dev/null)\n"
    "    if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace 2>/dev/null; fi\n"
    "}\n"
    "complete -F _fac fac\n";

static const char zsh[] = "#compdef fac\n"
                          "_fac() {\n"
                          "    local line word meaning files result=1\n"
                          "    local -a closed open\n"
                          "    for line in ${(f)\"$(${${(Q)words[1]}/#\\~/$HOME} " SUGGEST_WORD
                          " \"${(@Q)words[2,CURRENT-1]}\" \"$PREFIX\" 2>/dev/null)\"}; do\n"
                          "        word=${line%%$'\\t'*} meaning=${line#*$'\\t'}\n"
                          "        case $word in\n"
                          "        :files) files=1 ;;\n"
                          "        *=) open+=(\"$word${meaning:+:$meaning}\") ;;\n"
                          "        *) closed+=(\"$word${meaning:+:$meaning}\") ;;\n"
                          "        esac\n"
                          "    done\n"
                          "    _describe fac closed -- open -S '' && result=0\n"
                          "    if [[ -n $files && $result = 1 ]]; then\n"
                          "        compset -P 1 '--*='\n"
                          "        _files && result=0\n"
                          "    fi\n"
                          "    return result\n"
                          "}\n"
                          "if [[ $funcstack[1] = _fac ]]; then _fac \"$@\"; else compdef _fac fac; fi\n";

static const char fish[] = "function __fac_complete\n"
                           "    set -l words (commandline -opc)\n"
                           "    set -l typed (commandline -ct)\n"
                           "    set -l program (string replace -r '^~' $HOME -- $words[1])\n"
                           "    set -e words[1]\n"
                           "    set -l lines ($program " SUGGEST_WORD " $words \"$typed\" 2>/dev/null)\n"
                           "    if test \"$lines\" = :files\n"
                           "        complete -C \"__fac_any_file $typed\"\n"
                           "    else if set -q lines[1]\n"
                           "        string match -v :files -- $lines\n"
                           "    end\n"
                           "end\n"
                           "complete -c fac -f -a '(__fac_complete)'\n";

static int run(const Arguments *arguments, Error *error) {
    static const char *const scripts[] = {bash, zsh, fish};
    const int shell = text_find_choice(SHELLS, arguments->operands[0]);
    if (shell < 0) {
        error_set(error, STATUS_BAD_INPUT, "the shell must be one of " SHELLS ", not '%s'",
                  arguments->operands[0]);
        return STATUS_BAD_INPUT;
    }
    fputs(scripts[shell], stdout);
    return STATUS_OK;
}

const Command completion_command = {
    .name = "completion",
    .operand = SHELLS,
    .summary = "Print the script that makes a shell's Tab key complete fac's arguments",
    .example = "source <(fac completion bash)",
    .more_examples = {"source <(fac completion zsh)",
                      "fac completion fish > ~/.config/fish/completions/fac.fish"},
    .run = run,
};
