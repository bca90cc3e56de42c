id: duplicate-object
severity: warning
what: >
  One apply sends two differing copies of an object.
why: >
  Whichever is applied last replaces the other, so an edit to the first does nothing. It is counted once. Equal copies
  are left alone, and so are those in files that nothing is known to apply together, such as examples.
cure: >
  Remove or rename one. If they are for different clusters, name the targets in rolllint.yaml.
bad: |
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: settings}
  data: {level: info}
  ---
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: settings}
  data: {level: debug}
good: |
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: settings}
  data: {level: info}
