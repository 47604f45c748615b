name: agent
description: Label an issue and get a pull request that carries its own proof. Comment on it and get more commits.
branding:
  icon: check-circle
  color: green

inputs:
  stage:
    description: "`check`, `work`, `publish` or `close`, in a workflow of several jobs. With none, one job does it all. `verify` proves anyone's pull request, `lessons` proposes lessons for AGENTS.md, and `warm` only caches the program."
  github-token:
    description: The token for GitHub. With an App's token, the pull request's CI starts without approval.
    default: ${{ github.token }}
  label:
    description: The label that starts a run.
    default: agent
  test-edits-label:
    description: The label by which a maintainer accepts a pull request's test edits, in the stage `verify`.
    default: allow-test-edits
  model:
    description: The model, as PROVIDER:NAME. Its key goes in the step's `env`.
  effort:
    description: "How hard the model thinks: `low`, `medium`, `high`, or another level of its provider's."
  worker:
    description: "Another agent does the work: `codex`, `claude`, `gemini` or a command line. Only in the stage `work`; install it in an earlier step."
  fallback:
    description: Models to go on with when the one before fails, one a line.
  test:
    description: The test command that decides. By default it comes from agent.toml, or is detected.
  check:
    description: More commands that must pass, one a line.
  setup:
    description: The command that prepares the private checkout. It has the network, and no credentials.
  max-steps:
    description: Stop after this many replies of the model.
  max-cost:
    description: Stop once this many US dollars are spent.
  max-time:
    description: Stop after this many seconds at work. Keep it below the job's timeout.
  attempts:
    description: How many attempts to make. The proof picks the winner.
  max-repairs:
    description: How often a pull request's failed CI may start a repair.
  base:
    description: The branch to start from and to merge into. By default it is the one that is checked out.
  draft:
    description: "`true` opens every pull request as a draft."
  allow-test-edits:
    description: "`true` lets a task change what existing tests expect. Both `work` and `publish` must be told."
  sign-off:
    description: "`true` adds the committer's `Signed-off-by` to each commit. Give it to both `work` and `publish`."
  cross-check:
    description: "`true` has a fresh context write tests from the issue alone, and holds the change to them."
  suite:
    description: In the stage `lessons`, a folder of tasks on which they are measured.
  mine:
    description: "In the stage `lessons`, `true` measures them on tasks from the repository's history."
  judge-pairs:
    description: The most pairs of runs that measuring may take.
  judge-cost:
    description: The most US dollars that measuring may cost.
  sandbox:
    description: "`auto`, `partial`, `container` or `none`."
  allow-network:
    description: "`true` lets commands and tests reach the network."
  sandbox-env:
    description: Names of variables that commands and tests get, one a line.
  sandbox-hosts:
    description: More hosts that set-up may reach, one a line.
  sandbox-ports:
    description: Ports on the runner that commands and tests may reach, one a line.
  sandbox-read:
    description: More paths that commands and tests may read, one a line.
  sandbox-write:
    description: More paths that commands and tests may write, one a line.
  artifact:
    description: The name of the artifact with the run's journal, patch and reflection.
    default: agent-bundle
  binary:
    description: The path of a ready `agent` program. Then none is downloaded or built.
  releases-url:
    description: A mirror that has this action's release files as URL/vVERSION/FILE.

outputs:
  proceed:
    description: "`true` if the event is one for the agent and its sender may write, else `false`."
    value: ${{ steps.agent.outputs.proceed }}
  status:
    description: "`verified`, `needs_review`, `no_change`, `blocked`, `failed`, `error`, `interrupted` or `skipped`."
    value: ${{ steps.agent.outputs.status }}
  reported:
    description: "`true` once the progress comment says how the run ended."
    value: ${{ steps.agent.outputs.reported }}
  branch:
    description: The branch with the change.
    value: ${{ steps.agent.outputs.branch }}
  commit:
    description: The commit that was made.
    value: ${{ steps.agent.outputs.commit }}
  pr-url:
    description: The address of the pull request.
    value: ${{ steps.agent.outputs.pr-url }}

runs:
  using: composite
  steps:
    - id: install
      name: Install the agent
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_RELEASES_URL: ${{ inputs.releases-url }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}

    - id: cache
      name: Look for an earlier build
      if: steps.install.outputs.build-key != ''
      uses: actions/cache/restore@v5
      with:
        key: ${{ steps.install.outputs.build-key }}
        path: ${{ steps.install.outputs.binary }}

    - name: Build the agent
      if: steps.install.outputs.build-key != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build.sh"
      env:
        BINARY: ${{ steps.install.outputs.binary }}

    # Saved now, and not when the job ends, by which time the repository's code has run.
    - name: Keep the build
      if: steps.install.outputs.build-key != '' && steps.cache.outputs.cache-hit != 'true' && inputs.stage != 'work' && inputs.stage != 'lessons'
      uses: actions/cache/save@v5
      with:
        key: ${{ steps.install.outputs.build-key }}
        path: ${{ steps.install.outputs.binary }}

    - name: Allow user namespaces for the sandbox
      if: runner.environment == 'github-hosted' && runner.os == 'Linux' && (inputs.stage == '' || inputs.stage == 'work' || inputs.stage == 'verify' || inputs.stage == 'lessons')
      shell: bash
      run: |
        if [[ -e /proc/sys/kernel/apparmor_restrict_unprivileged_userns ]]; then
          sudo -n sysctl kernel.apparmor_restrict_unprivileged_userns=0 ||
            echo "::warning::User namespaces could not be allowed, so the run is refused unless the input 'sandbox' accepts less."
        fi

    # If there is none, the next step says so on the issue.
    - name: Download the bundle
      if: inputs.stage == 'publish'
      continue-on-error: true
      uses: actions/download-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.install.outputs.bundle }}

    - id: agent
      name: Run the agent
      if: inputs.stage != 'warm'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action/run.sh"
      env:
        BINARY: ${{ steps.install.outputs.binary }}
        BUNDLE: ${{ steps.install.outputs.bundle }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        AGENT_TOKEN_STARTS_CI: ${{ inputs.github-token != github.token }}
        INPUT_STAGE: ${{ inputs.stage }}
        INPUT_LABEL: ${{ inputs.label }}
        INPUT_TEST_EDITS_LABEL: ${{ inputs.test-edits-label }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_EFFORT: ${{ inputs.effort }}
        INPUT_WORKER: ${{ inputs.worker }}
        INPUT_FALLBACK: ${{ inputs.fallback }}
        INPUT_TEST: ${{ inputs.test }}
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_SETUP: ${{ inputs.setup }}
        INPUT_MAX_STEPS: ${{ inputs.max-steps }}
        INPUT_MAX_COST: ${{ inputs.max-cost }}
        INPUT_MAX_TIME: ${{ inputs.max-time }}
        INPUT_ATTEMPTS: ${{ inputs.attempts }}
        INPUT_MAX_REPAIRS: ${{ inputs.max-repairs }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_DRAFT: ${{ inputs.draft }}
        INPUT_ALLOW_TEST_EDITS: ${{ inputs.allow-test-edits }}
        INPUT_SIGN_OFF: ${{ inputs.sign-off }}
        INPUT_CROSS_CHECK: ${{ inputs.cross-check }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_MINE: ${{ inputs.mine }}
        INPUT_JUDGE_PAIRS: ${{ inputs.judge-pairs }}
        INPUT_JUDGE_COST: ${{ inputs.judge-cost }}
        INPUT_ARTIFACT: ${{ inputs.artifact }}
        INPUT_SANDBOX: ${{ inputs.sandbox }}
        INPUT_ALLOW_NETWORK: ${{ inputs.allow-network }}
        INPUT_SANDBOX_ENV: ${{ inputs.sandbox-env }}
        INPUT_SANDBOX_HOSTS: ${{ inputs.sandbox-hosts }}
        INPUT_SANDBOX_PORTS: ${{ inputs.sandbox-ports }}
        INPUT_SANDBOX_READ: ${{ inputs.sandbox-read }}
        INPUT_SANDBOX_WRITE: ${{ inputs.sandbox-write }}

    - name: Upload the bundle
      if: always() && (inputs.stage == 'work' || inputs.stage == '') && steps.agent.outputs.status != 'skipped'
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.install.outputs.bundle }}
        overwrite: true
        if-no-files-found: ignore

    # A cache would be gone after the week between two runs.
    - name: Keep what was learnt
      if: always() && inputs.stage == 'lessons'
      uses: actions/upload-artifact@v6
      with:
        name: agent-lessons
        path: ${{ steps.install.outputs.bundle }}
        overwrite: true
        if-no-files-found: ignore
