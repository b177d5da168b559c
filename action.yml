name: authority-guard
description: Fails when guarded Python code can reach the clock, randomness, files, the network or a model.
branding:
  icon: shield
  color: orange

inputs:
  working-directory:
    description: Where to start looking for the policy.
    default: "."
  base:
    description: Hold the change since this ref to its locks, pins and paths. The checkout needs its whole history.
    default: ""
  accept-weakening:
    description: If `true`, list what loosens a lock or alters a pin, and pass it. It needs `base`.
    default: "false"
  diff:
    description: If `true`, write the authority that the change adds to the job's summary. It needs `base`.
    default: "false"
  python:
    description: The environment that holds the dependencies in `follow`. By default, the project's .venv.
    default: ""
  sarif-file:
    description: Also write the report as SARIF to this file, relative to the working directory.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    # An environment of its own, so that the project's packages and the guard's cannot clash.
    # setup-python was told to set no variables, so each step tells Linux where that Python's library is.
    - name: Install authority-guard
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -I -m venv "$RUNNER_TEMP/authority-guard"
        "$PYTHON" -I -m pip --python "$RUNNER_TEMP/authority-guard" install --quiet "$GITHUB_ACTION_PATH"

    - name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        BASE: ${{ inputs.base }}
        ACCEPT_WEAKENING: ${{ inputs.accept-weakening }}
        DIFF: ${{ inputs.diff }}
        FOLLOW_IN: ${{ inputs.python }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        unset PYTHONPATH
        scripts=bin
        if [ "$RUNNER_OS" = Windows ]; then scripts=Scripts; fi
        guard="$RUNNER_TEMP/authority-guard/$scripts/authority-guard"
        check=("$guard" check)
        diff=("$guard" diff --format markdown)
        if [ -n "$BASE" ]; then check+=("--base=$BASE"); fi
        if [ -n "$BASE" ] && [ "$ACCEPT_WEAKENING" = true ]; then check+=(--accept-weakening); fi
        if [ -n "$FOLLOW_IN" ]; then check+=("--python=$FOLLOW_IN"); diff+=("--python=$FOLLOW_IN"); fi
        # The diff informs, and gives no verdict. If there is no merge base, the check says so.
        if [ -n "$BASE" ] && [ "$DIFF" = true ] && fork=$(git merge-base HEAD --end-of-options "$BASE"); then
          "${diff[@]}" "$fork" >>"$GITHUB_STEP_SUMMARY" || true
        fi
        # The second run gives the verdict, from the cache that the first has filled.
        if [ -n "$SARIF_FILE" ]; then "${check[@]}" --format sarif >"$SARIF_FILE" || true; fi
        "${check[@]}" --format github
