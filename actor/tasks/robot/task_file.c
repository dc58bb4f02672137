#include "actor/tasks/robot/task_file.h"

#include "actor/tasks/robot/model.h"
#include "actor/tasks/robot/reading.h"
#include "common/file.h"
#include "common/log.h"
#include "common/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool check_outline(TaskFile *file, Error *error) {
    const Node *root = &file->root;
    const Node *format = node_find(root, "format");
    if (format && strcmp(format->text, "1") != 0)
        return node_refuse(format, error, "this is format %s, and this fac reads format 1", format->text);
    if (node_find(root, "task") && !node_find(root, "model"))
        return node_refuse(root, error, "this looks like a file of settings, which goes after --config");
    const char *model = nullptr;
    return read_mapping(root,
                        KEYS("format", "model", "keyframe", "control_period", "physics", "actions",
                             "commands", "define", "observations", "reward", "metrics", "episode",
                             "randomise", "training"),
                        error) &&
           read_required(root, "model", "robot.xml", &file->model, error) &&
           read_text(file->model, &model, error) &&
           (*model != '/' ||
            node_refuse(file->model, error,
                        "the model's path must be relative to the task file, such as ../robot.xml"));
}

static TaskFile *parse(const TaskSpec *task, Bytes text, Error *error) {
    TaskFile *file = memory_new(1, sizeof *file);
    bool ok = document_parse(&file->root, text, task->name, "the task file", error);
    for (int i = 0; ok && i < task->option_count; i++) {
        const Assignment *option = &task->options[i];
        snprintf(file->options[i], sizeof file->options[i], "task.%s", option->key);
        ok = document_replace(&file->root, option->key, option->value, file->options[i], error);
    }
    if (!ok || !check_outline(file, error)) task_file_close(&file);
    return file;
}

TaskFile *task_file_open(const TaskSpec *task, Error *error) {
    const Bytes text = task->bundle->files[0].content;
    if (text.size <= DOCUMENT_MAX_BYTES) return parse(task, text, error);
    error_set(error, STATUS_BAD_INPUT, "%s is larger than the limit of %d bytes", task->name,
              DOCUMENT_MAX_BYTES);
    return nullptr;
}

void task_file_close(TaskFile **file) {
    if (*file) document_clear(&(*file)->root);
    free(*file);
    *file = nullptr;
}

Bundle *task_file_gather(const TaskSpec *task, Error *error) {
    Bytes text;
    char path[PATH_MAX];
    if (!file_read(task->name, DOCUMENT_MAX_BYTES, &text, error)) return nullptr;
    // The model lies beside the file itself, and not beside a link to it.
    if (!realpath(task->name, path)) snprintf(path, sizeof path, "/%s", task->name);
    TaskFile *file = parse(task, text, error);
    Bundle *bundle = file ? model_gather(path, text, file->model->text, error) : nullptr;
    if (file && !bundle) node_place(file->model, error);
    task_file_close(&file);
    free(text.data);
    return bundle;
}

bool task_file_recall(TaskSpec *task, const char *folder, Error *error) {
    task->bundle = bundle_load(folder, error);
    if (!task->bundle) return false;
    const Bytes kept = task->bundle->files[0].content;
    struct stat status;
    Bytes present;
    if (stat(task->name, &status) != 0 || !S_ISREG(status.st_mode) ||
        !file_read(task->name, DOCUMENT_MAX_BYTES, &present, &(Error){0}))
        return true;
    if (present.size != kept.size || memcmp(present.data, kept.data, kept.size) != 0)
        log_line("%s has changed since the run began; using the run's own copy", task->name);
    free(present.data);
    return true;
}

static bool recommend(const Node *entry, Config *config, Error *error) {
    if (text_same_name(entry->key, "preset") || strncasecmp(entry->key, "task", strlen("task")) == 0)
        return node_refuse(entry, error, "'%s' cannot be set from within a task file", entry->key);
    const char *value = nullptr;
    return read_text(entry, &value, error) &&
           (config_set(config, entry->key, value, error) || node_blame(entry, error));
}

bool task_file_recommend(const TaskSpec *task, Config *config, Error *error) {
    TaskFile *file = task_file_open(task, error);
    if (!file) return false;
    const Node *training = node_find(&file->root, "training");
    bool ok = read_mapping(training, nullptr, error);
    for (int i = 0; ok && i < list_length(training); i++) ok = recommend(&training->items[i], config, error);
    task_file_close(&file);
    return ok;
}
