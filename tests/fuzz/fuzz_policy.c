// Any bytes as a policy file. One that is accepted must act.
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    PolicyContext context;
    Policy *policy = policy_decode((Bytes){(void *)data, size}, &context, &(Error){0});
    if (!policy) return 0;
    float *observation = memory_new((size_t)context.description.policy_observation_size, sizeof(float));
    float action[MAX_ACTIONS];
    policy_act(policy, context.best_member, observation, action);
    free(observation);
    policy_destroy(&policy);
    description_clear(&context.description);
    return 0;
}
