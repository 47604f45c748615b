#!/usr/bin/env bash
# Turns the action's inputs into `agent action` or `agent evolve --lessons`, and its exit code into the step's.
set -euo pipefail

fail() {
    printf '::error::%s\n' "$1"
    exit 2
}

input() {
    local variable
    variable=INPUT_$(tr 'a-z-' 'A-Z_' <<<"$1")
    printf '%s' "${!variable:-}"
}

# The lines of an input that are not blank, without the space around them.
lines() {
    printf '%s\n' "$(input "$1")" | sed -e 's/^[[:space:]]*//' -e 's/[[:space:]]*$//' -e '/^$/d'
}

is_on() {
    case $(input "$1") in
        true | True | TRUE) return 0 ;;
        false | False | FALSE | '') return 1 ;;
        *) fail "The input '$1' must be true or false." ;;
    esac
}

toml_strings() {
    lines "$1" | sed -e 's/[\\"]/\\&/g' -e 's/.*/"&",/'
}

# With `=`, a value that starts with a dash is still a value.
if [[ $(input stage) == lessons ]]; then
    arguments=(evolve --lessons --yes --pr)
    values=(suite judge-pairs judge-cost)
    switches=(mine)
else
    arguments=(action "--bundle=$BUNDLE")
    values=(stage label test-edits-label worker max-repairs)
    switches=(allow-test-edits cross-check)
fi
for name in "${values[@]}" model effort test setup max-steps max-cost max-time attempts base sandbox; do
    value=$(input "$name")
    if [[ -n $value ]]; then arguments+=("--$name=$value"); fi
done
for name in fallback check; do
    while IFS= read -r value; do arguments+=("--$name=$value"); done < <(lines "$name")
done
for name in draft "${switches[@]}" allow-network; do
    if is_on "$name"; then arguments+=("--$name"); fi
done
sign_off=
if is_on sign-off; then sign_off='sign_off = true'; fi
while IFS= read -r port; do
    [[ $port =~ ^[1-9][0-9]*$ ]] || fail "The input 'sandbox-ports' must hold port numbers, one a line."
done < <(lines sandbox-ports)

# A home of its own, so that nothing on a runner that is used again carries over from another run.
AGENT_HOME=$(mktemp -d "$RUNNER_TEMP/agent-home.XXXXXX")
export AGENT_HOME
cat >"$AGENT_HOME/config.toml" <<TOML
$sign_off
[sandbox]
env = [$(toml_strings sandbox-env)]
hosts = [$(toml_strings sandbox-hosts)]
ports = [$(lines sandbox-ports | tr '\n' ',')]
read = [$(toml_strings sandbox-read)]
write = [$(toml_strings sandbox-write)]
TOML

# What earlier jobs left is a help, and no condition.
if [[ $(input stage) == lessons ]]; then
    collect=$(dirname "$0")/collect.sh
    export AGENT_LESSONS_FOLDER=$BUNDLE
    { bash "$collect" "$(input artifact)" 100 reflection.md "$AGENT_HOME/reflections" &&
        bash "$collect" agent-lessons 1 lessons.json "$BUNDLE"; } ||
        echo "::warning::The artifacts of earlier runs cannot be read, so failed runs teach nothing this time."
fi

# The runner signals only this shell when a job is cancelled. The agent must hear of it to leave its bundle.
trap 'kill -TERM "$!" && wait "$!"; exit 130' INT TERM
"$BINARY" "${arguments[@]}" &
code=0
wait "$!" || code=$?

# needs_review, no_change, blocked and a rejected lesson are answers, not failures.
# But a check that a merge may wait for must not pass with a hole.
case $(input stage):$code in
    verify:3) exit 3 ;;
    lessons:1 | *:3 | *:5 | *:7) exit 0 ;;
    *) exit "$code" ;;
esac
