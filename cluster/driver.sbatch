#!/usr/bin/env bash
# Runs the driver itself as a small job, for long runs and for sites that forbid work on login nodes.
# With causaldask on your PATH, give this script the arguments that you would give the program:
#
#   sbatch cluster/driver.sbatch discover data.zarr --cluster typical.yaml --store run -o edges.csv
#
# The driver submits the workers' jobs, so its node must be allowed to call sbatch, and they connect back
# to it. Its time must cover their wait in the queue too. With --store, a driver that is pre-empted,
# requeued or submitted again goes on where it stopped. Flags before the script's name, such as
# --account, --partition and --time, outrank the lines below.
#SBATCH --job-name=causaldask-driver
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=2
#SBATCH --mem=4G
#SBATCH --time=12:00:00
#SBATCH --output=causaldask-%j.log
#SBATCH --open-mode=append
# A minute's notice, in which the driver cancels its workers and removes its keys.
#SBATCH --signal=B:TERM@60

exec causaldask "$@"
