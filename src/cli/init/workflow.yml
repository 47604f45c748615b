# Label an issue `agent` to get a pull request. Comment `/agent ...` on that, or request changes, to get more commits.
# There are separate jobs so that the model's key and the repository's code never meet a token that can write.
name: Agent

# No job checks out the code that an event names, and the agent refuses whatever comes from a fork.
on: # zizmor: ignore[dangerous-triggers]
  issues:
    types: [labeled]
  issue_comment:
    types: [created]
  pull_request_review:
    types: [submitted]
  push:
    branches: [%branch%]
%repairs%

permissions: {}

# One run at a time for each issue or pull request. An event that is not for the agent gets a group of its own, so that
# it displaces no waiting run. The condition is the same as that of the first job.
concurrency:
%queue%  group: >-
    agent-${{ (
      %wanted%
    ) && (github.event.issue.number || github.event.pull_request.number
      || github.event.workflow_run.pull_requests[0].number || github.event.workflow_run.head_branch)
    || format('other-{0}', github.run_id) }}

jobs:
  # Checks that the sender has write access, and posts the progress comment.
  check:
    if: >-
      %wanted%
    runs-on: ubuntu-latest
    timeout-minutes: 45 # Enough to build the agent, where there is no release to download.
    permissions:
      issues: write
      pull-requests: write
    outputs:
      proceed: ${{ steps.agent.outputs.proceed }}
    steps:
      - id: agent
        uses: %action%
        with:
          stage: check

  # Runs the model and the tests, and leaves the change as an artifact.
  work:
    needs: check
    if: needs.check.outputs.proceed == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      actions: read
      contents: read
      issues: read
      pull-requests: read
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
          persist-credentials: false
      # Install here what your tests need, as your CI does.
      - uses: %action%
        with:
          stage: work
          model: %model%
          max-time: 3600
        env:
          %variables%

  # Checks the change again, pushes it and opens the pull request, or says why there is none.
  publish:
    needs: [check, work]
    if: ${{ !cancelled() && needs.check.outputs.proceed == 'true' }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: write
      issues: write
      pull-requests: write
    outputs:
      reported: ${{ steps.agent.outputs.reported }}
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
          persist-credentials: false
      - id: agent
        uses: %action%
        with:
          stage: publish

  # Keeps the progress comment from saying "Working on it" for ever.
  close:
    needs: [check, publish]
    if: ${{ always() && needs.check.outputs.proceed == 'true' && needs.publish.outputs.reported != 'true' }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      issues: write
      pull-requests: write
    steps:
      - uses: %action%
        with:
          stage: close

  # Where there is no release to download, this builds the agent once. The events above may only read the cache.
  warm:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: %action%
        with:
          stage: warm
