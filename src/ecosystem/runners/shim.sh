#!/bin/sh
# Stands on PATH in front of a program, as hooks/bin/NAME/NAME, so that it is reached from any script or wrapper.
program=${0##*/}
hooks=${0%/bin/*}
export AGENT_REPORTS="${hooks%/*}"

# Takes the folders that start with $1 off PATH.
leave_path() {
    rest=$PATH:
    kept=
    while [ -n "$rest" ]; do
        case $rest in
            "$1"*) ;;
            *) kept=$kept:${rest%%:*} ;;
        esac
        rest=${rest#*:}
    done
    PATH=${kept#:}
}

# From here on, the runners that start are the tests' own. Makes the file $report.
start_report() {
    report=$AGENT_REPORTS/$1-$$
    : >>"$report"
    unset AGENT_REPORTS
    leave_path "$hooks/"
}

# The exit code of a pipeline's first command, which that command saved.
exit_as_saved() {
    read -r code <"$report.ended" || code=1
    exit "$code"
}

leave_path "${0%/*}:"
