# Each looks at the whole repository: a deleted file or a changed setting can break an agent that was not staged.
- id: lineup-lint
  name: lineup-lint
  description: Lint Claude Code agents and teams. Builds lineup-lint from source.
  entry: lineup-lint check --isolated --allow-empty
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: lineup-lint-system
  name: lineup-lint
  description: Lint Claude Code agents and teams. Uses the lineup-lint on the PATH.
  entry: lineup-lint check --isolated --allow-empty
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: lineup-lint-diff
  name: lineup-lint diff
  description: Show what the staged changes do to privileges. Builds lineup-lint from source.
  entry: lineup-lint diff --staged
  language: rust
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: lineup-lint-diff-system
  name: lineup-lint diff
  description: Show what the staged changes do to privileges. Uses the lineup-lint on the PATH.
  entry: lineup-lint diff --staged
  language: system
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: lineup-lint-gate
  name: lineup-lint gate
  description: Stop a commit whose staged changes widen privileges with high risk. Builds lineup-lint from source.
  entry: lineup-lint diff --staged --fail-on high
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: lineup-lint-audit
  name: lineup-lint audit
  description: Stop a commit while there is a high or critical risk. Builds lineup-lint from source.
  entry: lineup-lint audit --isolated --fail-on high
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: lineup-lint-audit-system
  name: lineup-lint audit
  description: Stop a commit while there is a high or critical risk. Uses the lineup-lint on the PATH.
  entry: lineup-lint audit --isolated --fail-on high
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
