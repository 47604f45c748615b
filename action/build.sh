#!/usr/bin/env bash
# Builds the action's own source, and puts the program at $BINARY.
set -euo pipefail

# From here, cargo and rustup read no settings of the repository that is being worked on.
cd "$(dirname "$0")/.."

# Build scripts have no use for the keys in the step's environment.
for name in $(compgen -e); do
    case $name in *_API_KEY | *_TOKEN | *_CUSTOM_HEADERS) unset "$name" ;; esac
done

if command -v rustup >/dev/null; then
    RUSTUP_TOOLCHAIN=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
    export RUSTUP_TOOLCHAIN
    rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
elif ! command -v cargo >/dev/null; then
    echo "::error::The agent has to be built, and this runner has no Rust. Install rustup, or give the input 'binary'."
    exit 1
fi

target=$(mktemp -d "$RUNNER_TEMP/agent-build.XXXXXX")
trap 'rm -rf "$target"' EXIT
cargo build --release --locked --bin agent --target-dir "$target"
mv -f "$target/release/agent" "$BINARY"
