- id: stepwell-check
  name: stepwell check
  description: Finds dead links and anchors, missing scripts and broken commands in runbooks. Nothing is run.
  entry: stepwell check
  language: python
  files: (?i)\.(md|markdown|neuro|moo)$
  require_serial: true # it uses every core by itself
