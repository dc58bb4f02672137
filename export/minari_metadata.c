// Finding a Minari dataset, and what it says of itself.
#include "common/file.h"
#include "export/minari.h"

#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_METADATA_BYTES = 64 << 20 };

static bool holds_dataset(char folder[PATH_MAX], const char *start, const char *rest) {
    char file[PATH_MAX];
    Error ignored;
    return snprintf(folder, PATH_MAX, "%s%s", start, rest) < PATH_MAX &&
           file_join(file, folder, MINARI_METADATA, &ignored) && access(file, F_OK) == 0;
}

bool minari_locate(const char *path, char folder[PATH_MAX], Error *error) {
    char other[PATH_MAX];
    if (holds_dataset(folder, path, "/data") || holds_dataset(folder, path, "")) return true;
    if (access(path, F_OK) == 0) {
        snprintf(other, sizeof other, "%s", path);
        const bool is_part = file_has_ending(path, MINARI_DATA) || file_has_ending(path, MINARI_METADATA);
        return (is_part && holds_dataset(folder, dirname(other), "")) ||
               refuse(error,
                      "%s is neither a run's folder nor a Minari dataset, which has data/" MINARI_METADATA,
                      path);
    }
    const char *store = getenv("MINARI_DATASETS_PATH");
    const char *home = getenv("HOME");
    snprintf(other, sizeof other, "%s%s/%s",
             store  ? store
             : home ? home
                    : "",
             store ? "" : "/.minari/datasets", path);
    return holds_dataset(folder, other, "/data") ||
           refuse(error, "there is no %s, and Minari has no local dataset of that name", path);
}

// Python writes NaN and Infinity, which JSON lacks. No number that is read here can be one, so they become 0.
static void zero_python_numbers(char *text, size_t size) {
    static const char *const words[] = {"NaN", "Infinity"};
    bool quoted = false;
    for (size_t at = 0; at < size; at++) {
        quoted ^= text[at] == '"';
        if (quoted) {
            at += text[at] == '\\';
            continue;
        }
        for (int i = 0; i < COUNT(words); i++) {
            const size_t length = strlen(words[i]);
            if (length <= size - at && memcmp(text + at, words[i], length) == 0)
                *(char *)memset(text + at, ' ', length) = '0';
        }
    }
}

static bool read_fac_part(json_t *part, PolicyContext *context, Error *error) {
    const char *task = nullptr;
    json_t *options = nullptr;
    json_t *description = nullptr;
    if (json_integer_value(json_object_get(part, "format")) != MINARI_FAC_FORMAT)
        return refuse(error, "its part for fac is not of format %d, which this fac reads", MINARI_FAC_FORMAT);
    if (json_unpack(part, "{ss so so}", "task", &task, "task_options", &options, "description", &description))
        return refuse(error, "its part for fac is malformed");
    return task_spec_set_name(&context->task, task, error) &&
           task_options_from_json(&context->task, options, error) &&
           description_from_json(&context->description, description, error);
}

static bool read_metadata(json_t *metadata, PolicyContext *context, Error *error) {
    const char *format = json_string_value(json_object_get(metadata, "data_format"));
    if (format && strcmp(format, "hdf5") != 0)
        return refuse(error, "the dataset is stored as %s, and fac reads Minari's default, hdf5", format);
    const json_t *repeat = json_object_get(metadata, "action_repeat");
    const double frames = json_number_value(repeat);
    if (repeat && (frames < 1 || frames > INT_MAX || frames != floor(frames)))
        return refuse(error, "action_repeat must be a whole number above 0");
    context->action_repeat = (int)frames;
    json_t *part = json_object_get(metadata, "fac");
    return !part || read_fac_part(part, context, error);
}

bool minari_read_context(const char *folder, PolicyContext *context, Error *error) {
    *context = (PolicyContext){0};
    char path[PATH_MAX];
    Bytes text;
    if (!file_join(path, folder, MINARI_METADATA, error) ||
        !file_read(path, MAX_METADATA_BYTES, &text, error))
        return false;
    zero_python_numbers(text.data, text.size);
    json_t *metadata = file_parse_json(path, text, 0, error);
    const bool ok = metadata && read_metadata(metadata, context, error);
    if (metadata && !ok) error_prefix(error, "%s", path);
    json_decref(metadata);
    free(text.data);
    return ok;
}
