#!/usr/bin/env bash
# Finds the program: the one that the workflow names, else the release of this very source, else none yet.
# Outputs: `binary` and `bundle`, which are paths, and `build-key` if the program has still to be built.
set -euo pipefail

source=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d "$RUNNER_TEMP/agent.XXXXXX")
# The path is part of a cache entry's identity, so it is the same in every job.
binary=$RUNNER_TEMP/agent-program/agent

output() { printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"; }

fail() {
    printf '::error::%s\n' "${1//[$'\r\n']/ }"
    exit 1
}

sha256() {
    if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi
}

build_instead() {
    echo "$1, so the agent is built from source."
    local digest
    digest=$(cd "$source" && find Cargo.toml Cargo.lock src -type f | LC_ALL=C sort |
        while IFS= read -r file; do sha256 "$file"; done | sha256)
    # A build needs the C library of the system that made it.
    output build-key "agent-$target-${ImageOS:-$(uname -r)}-${digest%% *}"
    exit 0
}

fetch() {
    curl --fail --silent --show-error --location --retry 3 --connect-timeout 20 --max-time 300 \
        --output "$scratch/$1" --url "$release/$1"
}

output bundle "$scratch/bundle"

if [[ -n ${INPUT_BINARY:-} ]]; then
    [[ -f $INPUT_BINARY && -x $INPUT_BINARY ]] ||
        fail "The input 'binary' is $INPUT_BINARY, which is no program. Give the path of one, or leave it out."
    output binary "$(cd "$(dirname "$INPUT_BINARY")" && pwd)/$(basename "$INPUT_BINARY")"
    exit 0
fi

case $RUNNER_OS-$RUNNER_ARCH in
    Linux-X64) target=x86_64-unknown-linux-gnu ;;
    Linux-ARM64) target=aarch64-unknown-linux-gnu ;;
    macOS-X64) target=x86_64-apple-darwin ;;
    macOS-ARM64) target=aarch64-apple-darwin ;;
    *) fail "The agent does not run on $RUNNER_OS $RUNNER_ARCH. Use a Linux or macOS runner, on X64 or ARM64." ;;
esac
mkdir -p "$(dirname "$binary")"
output binary "$binary"

tag=v$(sed -n 's/^version = "\(.*\)"$/\1/p' "$source/Cargo.toml")
release=${INPUT_RELEASES_URL:-$GITHUB_SERVER_URL/${ACTION_REPOSITORY:-}/releases/download}
release=${release%/}/$tag
ref=${ACTION_REF:-}

# A branch, or a commit between releases, has the last release's version but not its code.
if [[ $ref =~ ^[0-9a-f]{40}$ ]]; then
    { fetch COMMIT && [[ $(<"$scratch/COMMIT") == "$ref" ]]; } || build_instead "This commit is not that of $tag"
elif [[ $tag != "$ref" && $tag != "$ref".* ]]; then
    build_instead "The action is not used at a release's tag"
fi

archive=agent-$target.tar.gz
fetch "$archive" || build_instead "$tag has no $archive to download"
fetch SHA256SUMS || build_instead "$tag has no checksums to download"
expected=$(awk -v name="$archive" '$2 == name { print $1 }' "$scratch/SHA256SUMS")
actual=$(sha256 <"$scratch/$archive")
[[ ${actual%% *} == "$expected" ]] ||
    fail "The checksum of $archive is not the one in SHA256SUMS of $tag, so it was not run. Tell the action's maintainers."

tar -xzf "$scratch/$archive" -C "$scratch" agent
"$scratch/agent" --version || build_instead "The program of $tag does not start on this system"
mv -f "$scratch/agent" "$binary"
