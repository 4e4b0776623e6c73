#!/bin/bash
# Runs the Solver example in as many turns as it needs: sbatch solver.sbatch FOLDER STEPS SIZE
#SBATCH --ntasks=32
#SBATCH --time=04:00:00
#SBATCH --signal=TERM@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

mkdir -p "$1"
srun --mpi=pmi2 oriel exec Solver.java "$@" | tee "$1/last-turn.log"
if grep -q '^solver: stopped' "$1/last-turn.log"; then
  scontrol requeue "$SLURM_JOB_ID"
fi
