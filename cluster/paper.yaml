# The size of the paper's largest runs: 8 whole nodes of 36 cores. typical.yaml explains the other keys.
jobqueue:
  slurm:
    # queue: compute
    # account: my-project
    cores: 36
    processes: 36
    memory: 180GB               # a little under what one of your nodes has
    walltime: "04:00:00"
    jobs: 8
    job-extra-directives: [--exclusive]
    # interface: ib0
