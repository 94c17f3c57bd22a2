usage:
  mandatory-flags:
    desc: Name your config. Without one, the demo on a synthetic log runs.
    flags: --configfile config.yaml
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: false
