name: Evaluate

# By hand only, since every run is paid for in tokens.
on:
  workflow_dispatch:
    inputs:
      model:
        description: The model, as PROVIDER:NAME. Its key is the repository secret of the usual name.
        required: true
      benchmark:
        description: The public benchmark whose harness grades, if any
        type: choice
        options: [none, swe-bench, terminal-bench]
        default: none
      suite:
        description: A folder of tasks in this repository, or the benchmark's data set, such as verified or terminal-bench@2.0
        default: evals
      shards:
        description: How many machines share the tasks
        type: choice
        options: ["1", "2", "4", "8", "16", "32"]
        default: "4"
      flags:
        description: More flags for the agent, split at spaces, such as --max-steps 20
        default: ""
      resume:
        description: The id of an earlier run with the same inputs, whose results are kept
        default: ""

permissions:
  contents: read

concurrency:
  group: eval-${{ github.run_id }}

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    outputs:
      shards: ${{ steps.plan.outputs.shards }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
      - run: cargo build --release --locked
      - uses: actions/upload-artifact@v6
        with:
          name: agent
          path: target/release/agent
          overwrite: true
      - id: plan
        env:
          SHARDS: ${{ inputs.shards }}
        run: echo "shards=[$(seq -s , "$SHARDS")]" >> "$GITHUB_OUTPUT"

  shard:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 330
    permissions:
      contents: read
      actions: read # for the results of the run to resume
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.build.outputs.shards) }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          name: agent
          path: ${{ runner.temp }}/bin
      - name: Take the results of the run to resume
        if: inputs.resume != ''
        uses: actions/download-artifact@v7
        with:
          pattern: shard-${{ matrix.shard }}
          merge-multiple: true
          run-id: ${{ inputs.resume }}
          github-token: ${{ github.token }}
      - name: Take the results of this job's last attempt
        if: github.run_attempt != '1'
        uses: actions/download-artifact@v7
        with:
          pattern: shard-${{ matrix.shard }}
          merge-multiple: true
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Run this shard
        timeout-minutes: 320
        env:
          AGENT_MODEL: ${{ inputs.model }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          GROQ_API_KEY: ${{ secrets.GROQ_API_KEY }}
          BENCHMARK: ${{ inputs.benchmark }}
          SUITE: ${{ inputs.suite }}
          FLAGS: ${{ inputs.flags }}
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ inputs.shards }}
        run: |
          agent=$RUNNER_TEMP/bin/agent
          chmod +x "$agent"
          read -r -a flags <<< "$FLAGS"
          share=("$SUITE" --shard "$SHARD/$SHARDS" --out "shard-$SHARD.json")
          bench() {
            "$(bash .ci/tools uv)/uv" run "$@" "${share[@]}" --agent "$agent" -- "${flags[@]}"
          }
          evaluate() {
            case $BENCHMARK in
              swe-bench) bench benches/swe_bench.py --remove-images ;;
              terminal-bench) bench benches/terminal_bench.py ;;
              *) "$agent" eval "${share[@]}" "${flags[@]}" ;;
            esac
          }
          # A second go redoes only the tasks that an outage stopped.
          evaluate || evaluate
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json
          overwrite: true

  merge:
    needs: [build, shard]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: agent
          path: bin
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          merge-multiple: true
      - name: Merge the shards
        shell: bash
        run: |
          chmod +x bin/agent
          # The indent makes the summary a block of code.
          bin/agent eval merge shard-*.json --out results.json | sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: results
          path: results.json
          overwrite: true
