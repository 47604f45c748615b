#!/usr/bin/env bash
# start.sh LOGS FLAG...: runs the agent on a copy of the current folder, which so gets no .git of ours.
set -euo pipefail

logs=$1
run=/installed-agent/run
most_files=5000

rm -rf "${run:?}"/*
mkdir -p "$run/home" "$run/copy" "$logs"
pwd -P >"$run/folder"
cp /installed-agent/config.toml "$run/home"
chmod 600 "$run/home/config.toml"

# An image with no folder of its own starts at the root.
if [[ $PWD != / ]]; then
    find . -xdev \( -name .git -o -name node_modules -o -name .venv -o -name __pycache__ \) -prune -o \
        \( -type l -o -type f -readable -size -1024k \) -print0 2>/dev/null | sed -zn "1,${most_files}p" >"$run/files" || true
    tar --null --files-from "$run/files" -cf - | tar -C "$run/copy" --no-same-owner -xf -
fi
(
    cd "$run/copy"
    git init --quiet --template=
    git config user.name agent
    git config user.email agent@users.noreply.github.com
    git config commit.gpgsign false
    git config core.hooksPath .git/hooks
    git add --all --force
    git commit --quiet --allow-empty --message Start
)

AGENT_HOME=$run/home /installed-agent/agent -C "$run/copy" task - --yes --json --no-test-detection "${@:2}" \
    </installed-agent/task.md >"$logs/outcome.json" 2>"$logs/agent.log" &
echo $! >"$run/pid"
code=0
wait $! || code=$?
rm "$run/pid"

if [[ -f $run/afterwards.sh ]]; then
    # What it starts needs no key, and must outlive this script.
    mapfile -t keys < <(compgen -e | grep '_API_KEY$')
    unset "${keys[@]}"
    setsid bash "$run/afterwards.sh" </dev/null >"$logs/afterwards.log" 2>&1 &
    for _ in {1..300}; do
        kill -0 $! 2>/dev/null || break
        sleep 0.1
    done
fi
tail -n 5 "$logs/agent.log" "$logs/outcome.json" | grep -v '^==>' | cut -c -600 || true
exit "$code"
