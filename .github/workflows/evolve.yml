# One cycle of `agent evolve` a day. docs/evolve.md says how to switch it on.
name: Evolve

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: evolve

jobs:
  evolve:
    if: vars.AGENT_MODEL != ''
    runs-on: ubuntu-latest
    timeout-minutes: 340
    permissions:
      actions: read
      contents: write
      pull-requests: write
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v5
        with:
          # A reflection may be quoted only if its base commit is found here.
          fetch-depth: 0
          persist-credentials: false
      - name: Build the judge
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rustfmt
          rustup default "$RUSTUP_TOOLCHAIN"
          cargo build --locked
      - name: Allow user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/agent/evolve
          key: evolve-archive-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: evolve-archive-
      - name: Collect reflections
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          mkdir -p "$RUNNER_TEMP/agent/evolve"
          bash action/collect.sh agent-bundle 100 reflection.md "$RUNNER_TEMP/agent/reflections"
      - name: Evolve
        # The rest of the job's time is for saving the archive.
        timeout-minutes: 300
        env:
          AGENT_HOME: ${{ runner.temp }}/agent
          AGENT_MODEL: ${{ vars.AGENT_MODEL }}
          AGENT_BASE_URL: ${{ vars.AGENT_BASE_URL }}
          AGENT_API_KEY: ${{ secrets.AGENT_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          GROQ_API_KEY: ${{ secrets.GROQ_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          code=0
          target/debug/agent evolve --yes --pr || code=$?
          # Accepted, rejected, unmeasured and nothing to learn are all answers.
          case $code in 0 | 1 | 3 | 5) ;; *) exit "$code" ;; esac
      - if: always()
        uses: actions/cache/save@v5
        with:
          path: ${{ runner.temp }}/agent/evolve
          key: evolve-archive-${{ github.run_id }}-${{ github.run_attempt }}
