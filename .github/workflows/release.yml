# A tag such as v0.1.0 becomes a release with the files that action/install.sh looks for.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions: {}

concurrency:
  group: release-${{ github.ref }}

jobs:
  build:
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-latest }
          - { target: aarch64-apple-darwin, runner: macos-latest }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      TARGET: ${{ matrix.target }}
      # What `agent init --github` writes after `uses:`.
      AGENT_ACTION: ${{ github.repository }}@${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check the tag against Cargo.toml
        run: |
          if ! grep -qFx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml; then
            echo "::error::The tag is not the version in Cargo.toml. Change the version, then tag that commit."
            exit 1
          fi
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - run: cargo build --release --locked --bin agent --target "$TARGET"
      - run: tar -czf "agent-$TARGET.tar.gz" LICENSE -C "target/$TARGET/release" agent
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: agent-${{ matrix.target }}.tar.gz
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - name: Publish the programs with their checksums
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum agent-*.tar.gz >SHA256SUMS
          echo "$GITHUB_SHA" >COMMIT
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes agent-*.tar.gz SHA256SUMS COMMIT
