#!/usr/bin/env bash
# A sweep as a Slurm job array, on a file system that all nodes share:
#
#     trials=$(plonge sweep configs/sweep.toml --count)
#     job=$(sbatch --parsable --array="1-$((trials < 1000 ? trials : 1000))" scripts/sweep.slurm configs/sweep.toml)
#     sbatch --dependency="afterany:$job" scripts/sweep.slurm configs/sweep.toml
#
# Most sites allow an array no index above 1,000, so task i of n takes the trials i, i + n, i + 2n and so on.
# The last job is no array. It finishes any trial that was cut short, and writes the table and the best config.
# `plonge check` says how much memory a trial needs.
#SBATCH --job-name=plonge-sweep
#SBATCH --cpus-per-task=4
#SBATCH --mem=8G
#SBATCH --time=01:00:00
#SBATCH --requeue
set -euo pipefail
sweep=(plonge sweep "$1" --threads "${SLURM_CPUS_PER_TASK:-4}")
[ -n "${SLURM_ARRAY_TASK_ID:-}" ] || exec "${sweep[@]}"
trials=$("${sweep[@]}" --count)
for trial in $(seq "$SLURM_ARRAY_TASK_ID" "${SLURM_ARRAY_TASK_MAX:-$trials}" "$trials"); do
    "${sweep[@]}" --trial "$trial"
done
