# Once a week, turns what reviewers said of the agent's pull requests, and its failed runs, into lessons for AGENTS.md.
# It sleeps until the repository's variable AGENT_LESSONS is `on`, or `measured` to try each new lesson on tasks from the
# history first. That costs up to 20 USD, where the model's price is known.
name: Lessons

on:
  schedule:
    - cron: "41 4 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: agent-lessons

jobs:
  # Unlike the agent's other jobs, this one has both the model's key and a token that can write. It runs only the
  # default branch's code, in the sandbox, and the gate lets it change AGENTS.md alone.
  lessons:
    if: github.event_name == 'workflow_dispatch' || vars.AGENT_LESSONS == 'on' || vars.AGENT_LESSONS == 'measured'
    runs-on: ubuntu-latest
    timeout-minutes: 350
    permissions:
      actions: read
      contents: write
      issues: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
          persist-credentials: false
      # Install here what your tests need, as your CI does.
      - uses: %action%
        with:
          stage: lessons
          model: %model%
          mine: ${{ vars.AGENT_LESSONS == 'measured' }}
          judge-pairs: 50
        env:
          %variables%
