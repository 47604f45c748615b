#!/usr/bin/env bash
# stop.sh LOGS: interrupts the agent if it still runs, so that it says what it spent, and keeps its journal.
set -uo pipefail

run=/installed-agent/run

if [[ -f $run/pid ]]; then
    # It is too late for that, since the time is up.
    rm -f "$run/afterwards.sh"
    kill "$(<"$run/pid")"
    for _ in {1..200}; do
        [[ -f $run/pid ]] || break
        sleep 0.1
    done
fi
cat "$run"/home/runs/*/journal.jsonl >"$1/journal.jsonl"
