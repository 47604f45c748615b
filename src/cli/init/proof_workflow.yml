# Proves each pull request, whoever wrote it: merged into its base, and under the base's agent.toml.
# It has no model, no secret and no token that can write, so it is safe on forks. Never use pull_request_target here.
name: Proof

# The label `allow-test-edits` accepts intended changes to tests, for the commit that was labelled. The job runs for
# any label, since one that is skipped would count as passed.
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled]

permissions: {}

concurrency:
  group: proof-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  proof:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      # The agent fetches the pull request itself, and runs its code only in the sandbox.
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.ref }}
          fetch-depth: 0
          persist-credentials: false
      # Install here what your tests need, as your CI does.
      - uses: %action%
        with:
          stage: verify
