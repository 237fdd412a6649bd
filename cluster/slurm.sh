#!/bin/bash
# A Ray cluster for the length of one SLURM job. With the package's environment activated:
#   sbatch cluster/slurm.sh python cluster/driver.py DATA OUT
#
#SBATCH --job-name=distributed-mt
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=24:00:00
# Losing a worker's node does not end the job, and a pre-empted job goes back in the queue.
#SBATCH --no-kill
#SBATCH --requeue
#SBATCH --open-mode=append
# Three minutes before the time limit, SIGTERM goes to the driver alone, which checkpoints.
#SBATCH --signal=B:TERM@180
set -euo pipefail

if (($# == 0)); then
    echo "Give the driver's command: sbatch cluster/slurm.sh python cluster/driver.py DATA OUT" >&2
    exit 2
fi

# Ray holds several sockets for each actor, and the usual limit of 1,024 ends a large run.
# Not every site's SLURM passes limits on, so the other nodes raise their own below.
ulimit -Sn "$(ulimit -Hn)"

# A new token for each job. It travels in the environment, since any user can read a command line.
RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0

# This script runs on the job's first node, which becomes the head. HEAD_IP picks another network.
head_ip=${HEAD_IP:-$(python -c 'import ray; print(ray.util.get_node_ip_address())')}
export RAY_ADDRESS=$head_ip:6379
# On each node's own disk, and short enough for the paths of Ray's sockets.
temp_dir=/tmp/ray-$SLURM_JOB_ID

ray start --head --node-ip-address="$head_ip" --port=6379 --temp-dir="$temp_dir" \
    --num-cpus="$SLURM_CPUS_ON_NODE" --include-dashboard=false

workers=$((SLURM_JOB_NUM_NODES - 1))
if ((workers > 0)); then
    # The driver need not wait for them: a run takes up nodes as they join.
    # Each step gets its whole node, and that node's own shell reads how many CPUs it has.
    # shellcheck disable=SC2016
    srun --nodes="$workers" --ntasks="$workers" --exclude="$SLURMD_NODENAME" \
        --whole --export=ALL --cpu-bind=none --no-kill --kill-on-bad-exit=0 --wait=0 \
        bash -c 'ulimit -Sn "$(ulimit -Hn)"; exec ray start --num-cpus="$SLURM_CPUS_ON_NODE" "$@"' \
        ray --address="$RAY_ADDRESS" --temp-dir="$temp_dir" --block &
fi

# The driver takes this shell's place, so it gets the job's signals and gives the job its status.
# When it exits, SLURM ends the job's other processes, Ray's among them.
exec "$@"
