#!/bin/sh
# Stands in for a cargo that a script starts, so that `cargo test` names every test and runs every binary.
PATH=$(printf %s "$PATH" | tr : '\n' | grep -vxF "${0%/*}" | paste -sd: -)
[ "${1-}" = test ] || exec cargo "$@"
shift
for word; do
    shift
    case $word in
        -q | --quiet | -v | --verbose | --no-fail-fast) ;;
        *) set -- "$@" "$word" ;;
    esac
done
exec cargo test --no-fail-fast "$@"
