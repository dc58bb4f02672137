#!/usr/bin/env bash
# One run on the tasks of a Slurm job, across nodes: a learner, and an actor for each task that is left over.
#   sbatch --ntasks 18 train.sbatch DIR TASK [RUN OPTIONS]
#   sbatch --ntasks 18 --array 1-5 train.sbatch DIR TASK [RUN OPTIONS]    # seed N goes into DIR/seed-N
# DIR is on a file system that the nodes share. A job that is preempted, or nears its time limit, resumes.
# FAC names the program (default: fac), and LEARNER_TASKS how many tasks' cores the learner gets (default: 2).
#SBATCH --job-name=fac
#SBATCH --ntasks=18
#SBATCH --requeue
#SBATCH --no-kill
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@60
set -uo pipefail
export FAC=${FAC:-fac} LEARNER_TASKS=${LEARNER_TASKS:-2}

if (($# < 2 || SLURM_NTASKS <= LEARNER_TASKS)); then
    echo "usage: sbatch --ntasks N train.sbatch DIR TASK [RUN OPTIONS], with N above $LEARNER_TASKS" >&2
    exit 2
fi
run=$1 task=$2
shift 2
if [[ -n ${SLURM_ARRAY_TASK_ID:-} ]]; then
    run+=/seed-$SLURM_ARRAY_TASK_ID
    set -- "$@" --seed "$SLURM_ARRAY_TASK_ID"
fi
actor=(actor --ticket "$run/ticket" --wait 600)
[[ ${task,,} == *.yaml || ${task,,} == *.yml ]] || actor+=(--task "$task")

# The first tasks are on this node, and leave their cores to the learner. An actor that crashes starts again.
# shellcheck disable=SC2317,SC2329 # srun calls it
play() {
    ((SLURM_PROCID >= LEARNER_TASKS)) || return 0
    for _ in {1..20}; do
        "$FAC" "$@"
        local status=$?
        ((status > 2 && status != 143)) || break
    done
    return "$status"
}

out_of_time=false actors_failed=false
"$FAC" learner "$task" --resume "$run" --listen 0.0.0.0:0 "$@" &
learner=$!
trap 'kill -TERM "$learner" 2>/dev/null' TERM
trap 'out_of_time=true; kill -TERM "$learner" 2>/dev/null' USR1
trap 'actors_failed=true; kill -TERM "$learner" 2>/dev/null' USR2
srun --distribution=block --no-kill --kill-on-bad-exit=0 --wait=0 \
    bash -c "$(declare -f play); play \"\$@\"" actor "${actor[@]}" || kill -USR2 $$ &

# A trap cuts the first wait short.
while kill -0 "$learner" 2>/dev/null; do wait "$learner"; done
wait "$learner"
status=$?
if $out_of_time && ((status == 143)); then
    scontrol requeue "$SLURM_JOB_ID"
elif $actors_failed && ((status == 143)); then
    echo "every actor has exited, so the run has stopped" >&2
    exit 1
fi
exit "$status"
