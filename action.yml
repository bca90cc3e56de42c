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
      run: |
        arguments=("--format=$FORMAT" ${ONLY_NEW:+"$ONLY_NEW"} ${FAIL_ON:+"--fail-on=$FAIL_ON"} ${OUTPUT:+"--output=$OUTPUT"} ${FROM_REF:+"--from-ref=$FROM_REF"} --)
        while IFS= read -r path; do
          [ -z "$path" ] || arguments+=("$path")
        done <<<"$PATHS"
        rolllint check "${arguments[@]}"
