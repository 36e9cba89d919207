name: lineup-lint
description: Lint Claude Code agents and teams, and stop a pull request from widening their privileges unseen.
branding:
  icon: shield
  color: orange

inputs:
  paths:
    description: Files and folders to check, one on each line. By default, the whole repository.
    default: ""
  config:
    description: The configuration file. By default, the nearest lineup-lint.toml.
    default: ""
  config-from:
    description: >-
      The git revision to read the configuration from. `base` is a pull request's base, and the work tree on other
      events. Leave it empty to always use the work tree's.
    default: base
  fail-on:
    description: The least severity that fails the step, which is error, warning or note.
    default: error
  new-since:
    description: Report only findings that this git revision did not have. `base` is a pull request's base.
    default: ""
  sarif-file:
    description: Also write the findings to this file, as SARIF.
    default: ""
  fail-on-escalation:
    description: Fail a pull request that widens any privilege, or whose effect cannot be read.
    default: "false"
  fail-on-risk:
    description: Fail a pull request with a widening of at least this risk, which is high or low. `high` is recommended.
    default: ""
  accepted:
    description: A file that `lineup-lint diff --accept` wrote. The widenings in it pass, so protect it with CODEOWNERS.
    default: ""
  audit:
    description: Add the page of `lineup-lint audit` to the job summary.
    default: "false"
  audit-fail-on:
    description: Fail the step on a risk of at least this level, which is critical, high or medium. It implies `audit`.
    default: ""
  working-directory:
    description: The folder to run in. The other inputs' paths are relative to it.
    default: .

outputs:
  escalations:
    description: The number of widenings since a pull request's base. Empty on an event that has no base.
    value: ${{ steps.lint.outputs.escalations }}
  errors:
    description: The number of errors.
    value: ${{ steps.lint.outputs.errors }}
  warnings:
    description: The number of warnings.
    value: ${{ steps.lint.outputs.warnings }}
  notes:
    description: The number of notes.
    value: ${{ steps.lint.outputs.notes }}

runs:
  using: composite
  steps:
    - name: Install lineup-lint
      id: install
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}

    - name: Run lineup-lint
      id: lint
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/lint.sh"
      env:
        LINEUP_LINT: ${{ steps.install.outputs.binary }}
        BASE_SHA: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        HEAD_SHA: ${{ github.event.pull_request.head.sha }}
        INPUT_FAIL_ON_ESCALATION: ${{ inputs.fail-on-escalation }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        INPUT_FAIL_ON_RISK: ${{ inputs.fail-on-risk }}
        INPUT_ACCEPTED: ${{ inputs.accepted }}
        INPUT_AUDIT: ${{ inputs.audit }}
        INPUT_AUDIT_FAIL_ON: ${{ inputs.audit-fail-on }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_CONFIG_FROM: ${{ inputs.config-from }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_NEW_SINCE: ${{ inputs.new-since }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
