// Lets the oracle tests drive an agent through pipes, with batches and noise of their own choosing.
//
//   agent-driver OBSERVATIONS CRITIC_ONLY ACTIONS VALUE_LOW BIN_WIDTH [KEY=VALUE...]
//
// It first prints the named tensors' shapes as a line of JSON. Then it obeys lines: "write NAME" and the
// floats, "read NAME", "update", and "again", which repeats the last update's number. These two answer with a
// line of JSON, which has the metrics and the shape of each member's output of each ReLU layer, and then with
// a byte for each of those outputs: whether it was above 0. Reading those cuts a GPU's graph into pieces, so
// "again unwatched" leaves them out.
#include "common/memory.h"
#include "learner/agent/agent.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static void keep_batch(Lane *, const Sample *) {}

static void keep_noise(Lane *, Tensor, uint64_t, int) {}

// An operation has no context of its own.
static struct {
    pthread_mutex_t lock;
    Compute *compute;
    void (*dense)(Lane *lane, const Dense *dense);
    bool unwatched;
    json_t *shapes;
    Bytes sides;
    size_t room;
} relus = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void watch_dense(Lane *lane, const Dense *dense) {
    relus.dense(lane, dense);
    if (dense->activation != ACTIVATION_RELU || relus.unwatched) return;
    const Tensor y = dense->y;
    const size_t count = (size_t)y.members * (size_t)y.rows * (size_t)y.cols;
    float *values = memory_new(count, sizeof *values);
    compute_read(relus.compute, y, values);
    pthread_mutex_lock(&relus.lock);
    for (int m = 0; m < y.members; m++)
        json_array_append_new(relus.shapes, json_pack("[ii]", y.rows, y.cols));
    bool *sides = relus.sides.data =
        memory_reserve(relus.sides.data, &relus.room, relus.sides.size + count, 1);
    for (size_t i = 0; i < count; i++) sides[relus.sides.size++] = values[i] > 0;
    pthread_mutex_unlock(&relus.lock);
    free(values);
}

static void answer(json_t *json) {
    json_dumpf(json, stdout, 0);
    json_decref(json);
    putchar('\n');
}

static bool transfer(const Agent *agent, Compute *compute, const char *name, bool writing, Error *error) {
    const Tensor tensor = agent_tensor(agent, name);
    const size_t count = (size_t)tensor.members * (size_t)tensor.rows * (size_t)tensor.cols;
    float *values = memory_new(count, sizeof *values);
    if (!writing) compute_read(compute, tensor, values);
    const size_t moved =
        writing ? fread(values, sizeof *values, count, stdin) : fwrite(values, sizeof *values, count, stdout);
    if (writing) compute_write(compute, tensor, values);
    free(values);
    return (count > 0 && moved == count) || fail(error, "cannot transfer %s", name);
}

static void do_nothing(void *, Lane *, int) {}

static bool update(Agent *agent, int64_t iteration, Error *error) {
    // A GPU would replay the last graph, in which nobody watches.
    if (!relus.compute->run(relus.compute, do_nothing, nullptr, iteration, error)) return false;
    relus.shapes = json_array();
    relus.sides.size = 0;
    if (!agent->update(agent, iteration, error)) return false;
    AgentReport report;
    agent->report(agent, &report);
    if (!relus.compute->finish(relus.compute, error)) return false;
    json_t *metrics = json_pack("{so}", "relus", relus.shapes);
    for (int i = 0; i < report.count; i++)
        json_object_set_new(metrics, report.metrics[i].name, json_real(report.metrics[i].value));
    answer(metrics);
    return fwrite(relus.sides.data, 1, relus.sides.size, stdout) == relus.sides.size ||
           fail(error, "cannot answer");
}

static bool obey(Agent *agent, Compute *compute, Error *error) {
    json_t *shapes = json_object();
    for (size_t i = 0; i < agent->tensor_count; i++) {
        const Tensor t = agent->tensors[i].tensor;
        json_object_set_new(shapes, agent->tensors[i].name, json_pack("[iii]", t.members, t.rows, t.cols));
    }
    answer(shapes);

    bool ok = true;
    int64_t iteration = 0;
    for (char line[128]; ok && fflush(stdout) == 0 && fgets(line, sizeof line, stdin);) {
        *strchrnul(line, '\n') = '\0';
        relus.unwatched = strcmp(line, "again unwatched") == 0;
        const char *name = relus.unwatched ? nullptr : strchr(line, ' ');
        iteration -= relus.unwatched || strcmp(line, "again") == 0;
        ok = name ? transfer(agent, compute, name + 1, line[0] == 'w', error)
                  : update(agent, iteration++, error);
    }
    return ok;
}

static bool configure(Config *config, int count, char **words, Error *error) {
    bool ok = config_from_preset(config, "default", error);
    for (int i = 0; ok && i < count; i++) {
        char *value = words[i];
        const char *key = strsep(&value, "=");
        ok = config_set(config, key, value, error);
    }
    return ok && config_resolve(config, error);
}

int main(int argc, char **argv) {
    enum { FIXED = 6 };
    if (argc < FIXED) return STATUS_BAD_INPUT;
    double numbers[FIXED] = {0};
    for (int i = 1; i < FIXED; i++) numbers[i] = strtod(argv[i], nullptr);
    Description task = {0};
    description_add_field(&task, "seen", (int)numbers[1], false);
    description_add_field(&task, "hidden", (int)numbers[2], true);
    for (int i = 0; i < (int)numbers[3]; i++) description_add_action(&task, "motor", 0, 1);

    Error error = {0};
    Config config;
    Compute *compute =
        configure(&config, argc - FIXED, argv + FIXED, &error) ? compute_new(&config, &error) : nullptr;
    ValueScale *scale = compute ? compute->allocate(compute, sizeof *scale, "the scale", &error) : nullptr;
    if (scale) {
        compute->upload(compute, scale, &(ValueScale){numbers[4], numbers[5]}, sizeof *scale);
        Ops ops = *compute->ops;
        ops.sample = keep_batch;
        ops.normal = keep_noise;
        relus.compute = compute;
        relus.dense = ops.dense;
        ops.dense = watch_dense;
        compute->ops = &ops;
        const AgentData data = {
            .replay = {.observations = task.observation_size, .actions = task.action_count},
            .value_scale = scale};
        Agent *agent = agent_new(&config, &task, compute, &data, &error);
        if (agent) obey(agent, compute, &error);
        agent_destroy(&agent);
    }
    compute_destroy(&compute);
    description_clear(&task);
    free(relus.sides.data);
    if (error.status != STATUS_OK) fprintf(stderr, "%s\n", error.message);
    return (int)error.status;
}
