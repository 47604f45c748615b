#!/usr/bin/env bash
# collect.sh ARTIFACT MOST FILE FOLDER: unpacks FILE from the newest artifacts of that name, each into a file of FOLDER.
set -euo pipefail

artifacts=repos/$GITHUB_REPOSITORY/actions/artifacts
scratch=$(mktemp -d "$RUNNER_TEMP/agent-artifacts.XXXXXX")
mkdir -p "$4"

# A run for a fork's pull request can upload anything under any name.
ids=$(gh api --method GET "$artifacts" --raw-field "name=$1" --raw-field per_page=100 --jq '.artifacts[]
    | select(.expired | not)
    | select(.workflow_run | .head_repository_id != null and .head_repository_id == .repository_id) | .id')
for id in $(head -n "$2" <<<"$ids"); do
    # Only the bundle of a failed run has a reflection.
    if gh api "$artifacts/$id/zip" >"$scratch/zip" && unzip -p "$scratch/zip" "$3" >"$scratch/found" 2>/dev/null; then
        if (($2 == 1)); then mv "$scratch/found" "$4/$3"; else mv "$scratch/found" "$4/$id-$3"; fi
    fi
done
