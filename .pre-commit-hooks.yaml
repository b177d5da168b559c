- id: authority-guard
  name: authority-guard
  description: Shows that guarded code cannot reach the clock, randomness, files, the network or a model.
  entry: authority-guard check --tracked
  language: python
  # A change to any file, or a deletion, can break a scope, so the whole policy is always checked.
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
