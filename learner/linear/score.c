#include "learner/linear/score.h"

#include "learner/linear/algebra.h"
#include "learner/linear/moments.h"
#include "learner/storage/folder.h"
#include "learner/training.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct Scorer {
    Config config;
    Plan plan;
    Checkpoint checkpoint;
    Compute *compute;
    Training *training;
};

static bool load(Scorer *s, const char *run, Error *error) {
    if (!folder_inspect(run, &s->config, &s->checkpoint, error)) return false;
    s->plan = plan_new(&s->config);
    if (!s->checkpoint.state || plan_iterations(&s->plan, s->checkpoint.version) == 0)
        return refuse(error, "%s has no checkpoint from after the warm-up, and so no trained critic", run);
    if (s->config.critic_hidden >= MAX_MOMENT_FEATURES)
        return refuse(error, "%s has critics too wide to fit on: critic_hidden must be below %d", run,
                      MAX_MOMENT_FEATURES);

    // Whatever trained it. The fit would magnify bf16's rounding.
    s->config.device = DEVICE_CPU;
    s->config.precision = PRECISION_FP32;
    s->config.isa = ISA_AUTO;
    s->config.threads = 1;
    const Description *task = &s->checkpoint.task;
    s->compute = compute_new(&s->config, error);
    if (s->compute) s->training = training_new(&s->config, &s->plan, task, nullptr, s->compute, error);
    return s->training && training_restore(s->training, &s->checkpoint,
                                           (JournalOf){run, s->checkpoint.id, &s->plan, task}, error);
}

Scorer *scorer_new(const char *run, Error *error) {
    Scorer *scorer = memory_new(1, sizeof *scorer);
    if (!load(scorer, run, error)) scorer_destroy(&scorer);
    return scorer;
}

void scorer_destroy(Scorer **scorer) {
    Scorer *s = *scorer;
    if (!s) return;
    training_destroy(&s->training);
    compute_destroy(&s->compute);
    checkpoint_clear(&s->checkpoint);
    free(s);
    *scorer = nullptr;
}

// One critic's sums. Its features end with a constant 1.
typedef struct {
    Moments *moments;
    double *chosen; // of the features at the policy's own actions
    double *now, *next;
} Sums;

// The policy is deterministic and these are action values, so no importance ratio is needed.
static void add_batch(Sums *sums, const Appraisal *batch, int critic) {
    const int width = batch->width;
    if (!sums->moments) {
        sums->moments = moments_new(width + 1);
        sums->chosen = vector_new(3 * ((size_t)width + 1));
        sums->now = sums->chosen + width + 1;
        sums->next = sums->now + width + 1;
        sums->now[width] = sums->next[width] = 1;
    }
    const ptrdiff_t view = (ptrdiff_t)batch->rows * width;
    const float *taken = batch->features + 3 * view * critic;
    for (int row = 0; row < batch->rows; row++, taken += width) {
        for (int i = 0; i < width; i++) {
            sums->now[i] = taken[i];
            sums->chosen[i] += taken[view + i];
            sums->next[i] = taken[2 * view + i];
        }
        sums->chosen[width]++;
        moments_add(sums->moments,
                    &(Transition){sums->now, sums->next, batch->rewards[row], batch->discounts[row], 1}, 1);
    }
}

static double fitted_value(Sums *sums, int width, const Scoring *scoring) {
    if (!moments_are_finite(sums->moments)) return NAN;
    double *theta = sums->now;
    moments_fixed_point(sums->moments, scoring->method, scoring->sigma, scoring->ridge, theta);
    return vector_dot(theta, sums->chosen, width + 1) / sums->chosen[width];
}

static bool check_policy(const Scorer *scorer, const PolicyContext *context, Error *error) {
    if (!description_equal(&context->description, &scorer->checkpoint.task))
        return refuse(error,
                      "it is for %s, with other observations, actions or control period than the run's %s",
                      context->task.name, scorer->config.task.name);
    return context->action_repeat == scorer->config.action_repeat ||
           refuse(error, "its action_repeat is %d, and the run's is %d", context->action_repeat,
                  (int)scorer->config.action_repeat);
}

bool scorer_estimate(Scorer *scorer, const Scoring *scoring, const Policy *policy,
                     const PolicyContext *context, int member, Estimates *out, Error *error) {
    Agent *agent = training_agent(scorer->training);
    Appraisal batch = {0};
    Sums sums[MAX_MEMBERS] = {0};
    *out = (Estimates){0};
    bool ok = check_policy(scorer, context, error);
    int64_t batches = 0;
    for (; ok && batches * batch.rows < scoring->samples; batches++) {
        ok = agent->appraise(agent, policy, member, batches, &batch, error);
        out->critic += batch.value;
        for (int critic = 0; ok && critic < batch.critics; critic++) add_batch(&sums[critic], &batch, critic);
    }
    if (ok) out->critic /= (double)batches;
    for (int critic = 0; critic < batch.critics; critic++) {
        if (ok) out->linear += fitted_value(&sums[critic], batch.width, scoring) / batch.critics;
        moments_destroy(&sums[critic].moments);
        free(sums[critic].chosen);
    }
    free(batch.features);
    return ok && (isfinite(out->linear + out->critic) ||
                  fail(error, "the critics' features for it are not finite"));
}
