# For the throw-away SLURM that local-slurm.sh starts. Every listener stays on 127.0.0.1.
#
#   eval "$(cluster/local-slurm.sh start /tmp/slurm)"
#   causaldask discover data.zarr --cluster cluster/local.yaml
#   cluster/local-slurm.sh stop /tmp/slurm
jobqueue:
  slurm:
    queue: debug
    cores: 1
    memory: 3GB
    walltime: "00:30:00"
    jobs: 2
    scheduler-options:
      host: 127.0.0.1
    worker-extra-args: [--host, 127.0.0.1]
