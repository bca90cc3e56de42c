name: rolllint
description: Plays Kubernetes rolling updates offline, and fails if one cannot finish
branding: {icon: refresh-cw, color: blue}

inputs:
  path:
    description: What to check, one path on each line
    default: .
  format:
    description: human, short, json, sarif, github, gitlab, junit or markdown
    default: github
  fail-on:
    description: error, warning or never. The default is that of rolllint.yaml, or else error
    default: ""
  output:
    description: A file to write that format to, while the human report goes to the log
    default: ""
  from-ref:
    description: The git revision that is running now
    default: ""
  only-new:
    description: If true, only what the running revision lacks is reported. It needs from-ref
    default: "false"
  comment:
    description: If true, one comment on the pull request is kept up to date. It needs the permission pull-requests write
    default: "false"
  token:
    description: The token with which the comment is written
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Install rolllint
      shell: bash
      run: |
        command -v rolllint >/dev/null && exit 0
        cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/rolllint"
        echo "$RUNNER_TEMP/rolllint/bin" >>"$GITHUB_PATH"

    # Inputs arrive as variables and never as script text, so that none can be run.
    - name: Check
      shell: bash
      env:
        PATHS: ${{ inputs.path }}
        FORMAT: ${{ inputs.format }}
        FAIL_ON: ${{ inputs.fail-on }}
        OUTPUT: ${{ inputs.output }}
        FROM_REF: ${{ inputs.from-ref }}
        ONLY_NEW: ${{ inputs.only-new == 'true' && '--only-new' || '' }}
        COMMENT: ${{ inputs.comment == 'true' && 'true' || '' }}
      run: |
        arguments=(${ONLY_NEW:+"$ONLY_NEW"} ${FAIL_ON:+"--fail-on=$FAIL_ON"} ${FROM_REF:+"--from-ref=$FROM_REF"} --)
        while IFS= read -r path; do
          [ -z "$path" ] || arguments+=("$path")
        done <<<"$PATHS"
        if [ -n "${COMMENT:-}" ]; then
          rolllint check --format=markdown "${arguments[@]}" >"$RUNNER_TEMP/rolllint.md" 2>/dev/null || true
        fi
        rolllint check "--format=$FORMAT" ${OUTPUT:+"--output=$OUTPUT"} "${arguments[@]}"

    # This is a step of its own so that the check never sees the token.
    - name: Comment
      if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request.number }}
      shell: bash
      env:
        TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        PATHS: ${{ inputs.path }}
      run: python3 -I "$GITHUB_ACTION_PATH/action/comment.py" "$RUNNER_TEMP/rolllint.md"
