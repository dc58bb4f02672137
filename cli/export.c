#include "cli/command.h"
#include "common/file.h"
#include "common/log.h"
#include "common/text.h"
#include "export/controller.h"
#include "export/minari.h"
#include "export/run_log.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef enum { FORMAT_NONE = -1, FORMAT_ONNX, FORMAT_C, FORMAT_DATASET } Format;

enum { MAX_NAME_LENGTH = 40 };

static Format format_by_ending(const char *path) {
    if (file_has_ending(path, ".onnx")) return FORMAT_ONNX;
    return file_has_ending(path, ".c") || file_has_ending(path, ".h") ? FORMAT_C : FORMAT_NONE;
}

static bool choose_format(const char *typed, const char *out, Format *format, Error *error) {
    *format = typed ? text_find_choice("onnx|c|dataset", typed) : format_by_ending(out);
    if (*format != FORMAT_NONE) return true;
    return typed ? refuse(error, "--format must be onnx, c or dataset, not '%s'", typed)
                 : refuse(error, "`fac export` needs --format onnx, c or dataset");
}

static bool check_name(const char *name, Error *error) {
    bool sound = isalpha((unsigned char)*name) && strlen(name) <= MAX_NAME_LENGTH;
    for (const char *c = name; *c; c++) sound &= isalnum((unsigned char)*c) || *c == '_';
    return sound ||
           refuse(error,
                  "--name must be a letter and then letters, digits or '_', at most %d in all, not '%s'",
                  MAX_NAME_LENGTH, name);
}

// An earlier export may be replaced. A file of another kind, such as the policy itself, is a slip.
static bool check_out(const char *out, Format format, Error *error) {
    struct stat status;
    return format_by_ending(out) == format || stat(out, &status) != 0 || !S_ISREG(status.st_mode) ||
           status.st_size == 0 ||
           refuse(error, "%s exists, and only a file whose name ends in %s is replaced", out,
                  format == FORMAT_ONNX ? ".onnx" : ".c or .h");
}

static bool export_policy(const Arguments *arguments, Format format, const char *out, Error *error) {
    const char *name = arguments_get(arguments, "name");
    PolicyContext context;
    if ((name && !check_name(name, error)) || !check_out(out, format, error)) return false;
    Policy *policy = policy_load(arguments->operands[0], &context, error);
    if (!policy) return false;
    int64_t member = context.best_member;
    bool ok = arguments_integer(arguments, "member", 0, policy->members - 1, &member, error) &&
              file_prepare_output(out, error);
    if (ok) {
        Controller *controller = controller_new(policy, &context, (int)member);
        const Bytes bytes = format == FORMAT_ONNX ? controller_to_onnx(controller)
                                                  : controller_to_c(controller, name ? name : "fac_policy");
        ok = file_replace(out, bytes, 0666, error);
        free(bytes.data);
        controller_destroy(&controller);
    }
    if (ok)
        log_line("wrote member %d to %s. It is to run every %g s", (int)member, out,
                 context.action_repeat * context.description.control_period);
    policy_destroy(&policy);
    description_clear(&context.description);
    return ok;
}

static bool export_experience(const char *folder, const char *out, Error *error) {
    RunLog log;
    char origin[256];
    MinariWriter *writer =
        run_log_open(&log, folder, error) ? minari_create(out, &log.context, error) : nullptr;
    if (writer) run_log_describe(&log, origin, sizeof origin);
    const bool ok =
        writer && run_log_read(&log, minari_sink(writer), error) && minari_finish(writer, origin, error);
    minari_destroy(&writer);
    run_log_clear(&log);
    return ok;
}

static bool export(const Arguments *arguments, Error *error) {
    const char *out = arguments_get(arguments, "out");
    Format format = FORMAT_NONE;
    if (!out) return refuse(error, "`fac export` needs --out PATH");
    if (!choose_format(arguments_get(arguments, "format"), out, &format, error)) return false;
    if (format != FORMAT_C && arguments_get(arguments, "name"))
        return refuse(error, "--name is for --format c");
    if (format != FORMAT_DATASET) return export_policy(arguments, format, out, error);
    if (arguments_get(arguments, "member")) return refuse(error, "--member is for --format onnx and c");
    return export_experience(arguments->operands[0], out, error);
}

static int run(const Arguments *arguments, Error *error) {
    return export(arguments, error) ? STATUS_OK : (int)error->status;
}

const Command export_command = {
    .name = "export",
    .operand = "DIR|POLICY",
    .summary = "Write a policy as ONNX or C, or a run's experience as a Minari dataset",
    .example = "fac export runs/cheetah --format onnx --out cheetah.onnx",
    .options = {{"format", "FORMAT", "onnx, c or dataset (default: by the ending of --out)", false},
                {"out", "PATH", "the file to write or, for a dataset, a new folder", false},
                {"member", "K", "which member, from 0 (default: the best in the run's last evaluation)",
                 false},
                {"name", "NAME", "what the C file's functions start with (default: fac_policy)", false}},
    .run = run,
};
