#include "cli/sweep/script.h"

#include "common/file.h"
#include "common/log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { USUAL_MAX_ARRAY_SIZE = 1001 };
#define MARK "# Written by `fac sweep`."

static void quote(FILE *file, const char *word) {
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=_";
    const bool quoted = !*word || strspn(word, plain) < strlen(word);
    if (quoted) fputc('\'', file);
    for (; *word; word++) {
        if (*word == '\'') fputs("'\\'", file);
        fputc(*word, file);
    }
    if (quoted) fputc('\'', file);
}

void script_command(FILE *file, const char *program, const SweepRun *run) {
    quote(file, program);
    for (char *const *word = run->words; *word; word++) {
        fputc(' ', file);
        quote(file, *word);
    }
}

static void write_array(FILE *file, const Grid *grid, const char *program, const char *folder, int jobs) {
    fprintf(file,
            "#!/bin/bash\n" MARK " Options of sbatch, such as --time and --mem, override those below.\n"
            "# Submitted again, it finishes what is missing.\n"
            "#SBATCH --job-name=fac-sweep\n"
            "#SBATCH --array=0-%d",
            grid->count - 1);
    if (jobs > 0) fprintf(file, "%%%d", jobs);
    fprintf(file, "\n#SBATCH --cpus-per-task=%d\n", grid->threads + grid->actors);
    fputs("#SBATCH --output=fac-sweep-%A.out\n"
          "#SBATCH --open-mode=append\n"
          "#SBATCH --requeue\n"
          "#SBATCH --signal=B:USR1@60\n"
          "set -eu\n"
          "cd ",
          file);
    quote(file, folder);
    fputs("\n\ncase \"${SLURM_ARRAY_TASK_ID:?submit this file with sbatch}\" in\n", file);
    for (int i = 0; i < grid->count; i++) {
        fprintf(file, "%d)\n    log=", i);
        quote(file, grid->runs[i].log);
        fputs("\n    set -- ", file);
        script_command(file, program, &grid->runs[i]);
        fputs("\n    ;;\n", file);
    }
    fputs("*) echo \"the sweep has no run $SLURM_ARRAY_TASK_ID\" >&2 && exit 2 ;;\n"
          "esac\n\n"
          "mkdir -p -- \"$(dirname -- \"$log\")\"\n"
          "\"$@\" >>\"$log\" 2>&1 &\n"
          "run=$!\n\n"
          "# Shortly before the time limit the run saves its state, and this element goes back into the "
          "queue.\n"
          "late=false\n"
          "trap 'late=true; kill -TERM $run || true' USR1\n"
          "trap 'kill -TERM $run || true' TERM INT\n"
          "while kill -0 $run 2>/dev/null; do wait $run || true; done\n"
          "status=0\n"
          "wait $run || status=$?\n"
          "if $late && [ $status = 143 ]; then scontrol requeue "
          "\"${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID\"; fi\n"
          "exit $status\n",
          file);
}

// `--slurm cheetah.yaml`, with the script's name forgotten, must not cost the user a file.
static bool may_replace(const char *path, Error *error) {
    char start[128] = "";
    FILE *file = fopen(path, "re");
    if (!file) return true;
    fread(start, 1, sizeof start - 1, file);
    fclose(file);
    return strstr(start, MARK) || refuse(error, "%s exists, and is not a script of `fac sweep`", path);
}

bool script_write_array(const char *path, const Grid *grid, const char *program, int jobs, Error *error) {
    char folder[PATH_MAX];
    if (!file_prepare_output(path, error) || !may_replace(path, error)) return false;
    if (!getcwd(folder, sizeof folder)) return fail(error, "cannot find this directory: %s", strerror(errno));
    Bytes text = {0};
    FILE *file = memory_stream(&text);
    write_array(file, grid, program, folder, jobs);
    fclose(file);
    const bool ok = file_replace(path, text, 0777, error);
    free(text.data);
    if (ok && grid->count > USUAL_MAX_ARRAY_SIZE)
        log_line("Slurm takes an array of more than %d only if its MaxArraySize was raised",
                 USUAL_MAX_ARRAY_SIZE);
    return ok;
}
