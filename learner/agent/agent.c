#include "learner/agent/agent.h"

#include "common/memory.h"
#include "learner/agent/functional.h"
#include "learner/agent/soft.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

Agent *agent_new(const Config *config, const Description *task, Compute *compute, const AgentData *data,
                 Error *error) {
    Config fitted = *config;
    config_fit_task(&fitted, task->action_count);
    if (fitted.algorithm == ALGORITHM_SOFT) return soft_new(&fitted, task, compute, data, error);
    return functional_new(&fitted, task, compute, data, error);
}

void agent_destroy(Agent **agent) {
    if (!*agent) return;
    free((*agent)->tensors);
    (*agent)->destroy(*agent);
    *agent = nullptr;
}

static void keep(Agent *agent, Compute *compute, State *state, bool optimiser) {
    for (const NamedTensor *named = agent->tensors; named < agent->tensors + agent->tensor_count; named++) {
        if (!named->is_state || (!optimiser && strncmp(named->name, "adam_", 5) == 0)) continue;
        const Tensor t = named->tensor;
        StoredTensor stored = {.rank = 3, .shape = {t.members, t.rows, t.cols}, .dtype = DTYPE_F32};
        snprintf(stored.name, sizeof stored.name, "agent.%s", named->name);
        stored.values = memory_new(stored_tensor_bytes(&stored), 1);
        if (!state_restoring(state)) compute_read(compute, t, stored.values);
        state_keep_tensor(state, stored);
        if (state_restoring(state)) compute_write(compute, t, stored.values);
        free(stored.values);
    }
}

void agent_keep(Agent *agent, Compute *compute, State *state) {
    keep(agent, compute, state, true);
}

void agent_adopt(Agent *agent, Compute *compute, State *state) {
    keep(agent, compute, state, false);
}

void agent_name_tensor(Agent *agent, Tensor tensor, bool is_state, const char *format, ...) {
    agent->tensors =
        memory_reserve(agent->tensors, &agent->tensor_capacity, agent->tensor_count + 1, sizeof(NamedTensor));
    NamedTensor *named = &agent->tensors[agent->tensor_count++];
    *named = (NamedTensor){.tensor = tensor, .is_state = is_state};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(named->name, sizeof named->name, format, arguments);
    va_end(arguments);
}

Tensor agent_tensor(const Agent *agent, const char *name) {
    for (size_t i = 0; i < agent->tensor_count; i++)
        if (strcmp(agent->tensors[i].name, name) == 0) return agent->tensors[i].tensor;
    return NO_TENSOR;
}
