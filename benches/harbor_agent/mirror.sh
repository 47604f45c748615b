#!/usr/bin/env bash
# The hook after each call: copies what has changed in the checkout since the last one to the task's folder.
set -euo pipefail
export LC_ALL=C

run=/installed-agent/run
folder=$(<"$run/folder")

find . -mindepth 1 -path ./.git -prune -o -name __pycache__ -prune -o \
    -type d -printf 'folder/%P\0' -o -printf '%C@ %s %i/%P\0' | sort -z >"$run/now"
if [[ -f $run/before ]]; then
    comm -z -3 "$run/before" "$run/now" | cut -z -d / -f 2-
else
    git diff --name-only --no-renames -z HEAD
    git ls-files -z --others --exclude=__pycache__
fi | sort -zru >"$run/changed"
mv "$run/now" "$run/before"

# In this order a folder comes after what it holds.
failed=0
while IFS= read -r -d '' path; do
    there=$folder/$path
    if [[ -d $path && ! -L $path ]]; then
        mkdir -p "$there" || failed=1
    elif [[ -e $path || -L $path ]]; then
        { mkdir -p "$(dirname "$there")" && cp -PT --preserve=mode --remove-destination -- "$path" "$there"; } || failed=1
    elif [[ -d $there && ! -L $there ]]; then
        # It may hold files that the checkout never had.
        rmdir --ignore-fail-on-non-empty "$there" || failed=1
    else
        rm -f "$there" || failed=1
    fi
done <"$run/changed"
exit "$failed"
