#!/bin/sh
# Stands on PATH in front of a program, and starts it in the environment of the project that it is called for.
own=${0%/*}:
while [ "${PATH#*"$own"}" != "$PATH" ]; do
    PATH=${PATH%%"$own"*}${PATH#*"$own"}
done

# Whether the current folder, or one of the other arguments, lies in the folder $1.
is_for() {
    project=$1
    shift
    for word in . "$@"; do
        word=${word##*=}
        case $PWD/${word#./}/ in "$project"/*) return 0 ;; esac
    done
    return 1
}

