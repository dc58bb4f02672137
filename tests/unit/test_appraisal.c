// The critics' view of a policy that is not one of the run's own.
#include "learner/training.h"
#include "tests/support/unit.h"

#include <stdlib.h>

// The same function of raw observations, behind another normaliser.
static void renormalise(Policy *policy, uint64_t *seed) {
    const PolicyLayer *first = &policy->layers[0];
    for (int i = 0; i < first->inputs; i++) {
        const float shift = roundf(8 * pick_real(seed)); // exact beside a mean of 1e6
        const float stretch = 2 + pick_real(seed);
        for (int m = 0; m < policy->members; m++)
            for (int j = 0; j < first->outputs; j++) {
                float *weight = &first->weight[(m * first->inputs + i) * first->outputs + j];
                first->bias[m * first->outputs + j] += shift * policy->scale[i] * *weight;
                *weight /= stretch;
            }
        policy->mean[i] += shift;
        policy->scale[i] *= stretch;
    }
}

TEST(an_appraisal_depends_on_the_policy_and_not_on_its_normaliser) {
    Error error;
    Rig *rig =
        rig_new("task=toy-match warmup_frames=0 members=3 threads=2 precision=fp32 batch=24 actor_hidden=16 "
                "critic_hidden=16 round_iterations=10");
    Compute *compute = compute_new(&rig->config, &error);
    Training *training = training_new(&rig->config, &rig->plan, rig->task, nullptr, compute, &error);
    Version version = {0};
    const atomic_bool stop = false;
    for (int round = 0; round < 8; round++) {
        version_clear(&version);
        assert_true(training_consume(training, rig_round(rig, nullptr), 0, &stop, &version, &error));
    }
    Agent *agent = training_agent(training);
    Appraisal before = {0};
    Appraisal after = {0};
    Appraisal other = {0};
    assert_true(agent->appraise(agent, version.policy, 1, 0, &before, &error));
    renormalise(version.policy, &(uint64_t){1});
    assert_true(agent->appraise(agent, version.policy, 1, 0, &after, &error));
    assert_true(agent->appraise(agent, version.policy, 2, 0, &other, &error));

    double gap = 0;
    for (int i = 0; i < before.critics * 3 * before.rows * before.width; i++) {
        assert_near(after.features[i], before.features[i], 1e-3);
        gap = fmax(gap, fabsf(other.features[i] - before.features[i]));
    }
    assert_true(gap > 0.02);
    free(before.features);
    free(after.features);
    free(other.features);
    version_clear(&version);
    training_destroy(&training);
    compute_destroy(&compute);
    rig_destroy(&rig);
}
