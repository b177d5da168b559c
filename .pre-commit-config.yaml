# The guard in this work tree checks this work tree. Other projects use the hook in .pre-commit-hooks.yaml.
repos:
  - repo: local
    hooks:
      - id: authority-guard
        name: authority-guard
        entry: make check
        language: system
        pass_filenames: false
        always_run: true
