# A starting point for most sites: set the queue and the account, then check it with
#
#   causaldask discover data.zarr --cluster typical.yaml --dry-run
#
# The keys are dask-jobqueue's, and any that you leave out come from ~/.config/dask/jobqueue.yaml.
jobqueue:
  slurm:
    # queue: compute            # the partition; `sinfo` lists them
    # account: my-project

    # One job. Small, short jobs start soonest, and each is replaced when its time is up.
    cores: 8
    processes: 8                # one process per core suits learners that hold Python's lock
    memory: 32GB
    walltime: "01:00:00"

    # Between 1 and 8 jobs, as the work demands. For a fixed number, give `jobs: 4` instead.
    minimum-jobs: 1
    maximum-jobs: 8

    # The network that joins the driver's node to the compute nodes, if the default one does not.
    # interface: ib0

    # Both must be on a file system that the nodes share. The default is a private folder
    # in ~/.cache/causaldask, which is removed with its keys and logs when the run ends.
    # shared-temp-directory: /scratch/$USER
    # log-directory: /scratch/$USER/logs

    # local-directory: $TMPDIR  # a node's own disk, for workers that run short of memory
    # job-extra-directives: [--qos=normal, --constraint=skylake]

    # Jobs inherit your environment. These lines, and no other value, run as shell commands.
    # job-script-prologue: [module load python/3.12]
