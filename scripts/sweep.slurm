#!/usr/bin/env bash
# One trial in each task of a Slurm job array, on a file system that all nodes share:
#
#     trials=$(plonge sweep configs/sweep.toml --count)
#     job=$(sbatch --parsable --array="1-$trials" scripts/sweep.slurm configs/sweep.toml)
#     sbatch --dependency="afterany:$job" --wrap "plonge sweep configs/sweep.toml"
#
# The last job finishes any trial that was cut short, and writes the table and the best config.
#SBATCH --job-name=plonge-sweep
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00
#SBATCH --requeue
exec plonge sweep "$1" --trial "$SLURM_ARRAY_TASK_ID" --threads "${SLURM_CPUS_PER_TASK:-4}"
