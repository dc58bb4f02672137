// What the learner knows of an algorithm: create, update, publish, its state as named tensors, its metrics.
#pragma once

#include "common/description.h"
#include "learner/compute/compute.h"
#include "learner/storage/state.h"

// The learner's data, on the device. The learner changes it between updates.
typedef struct {
    ReplayView replay;
    const ValueScale *value_scale;
    ReplayView demos; // its rows are nullptr if the run has none
} AgentData;

typedef struct {
    char name[80];
    Tensor tensor;
    bool is_state; // otherwise it is what the latest update left behind: a batch or a gradient
} NamedTensor;

enum { MAX_AGENT_METRICS = 16 };

// Means over the updates since the last report.
typedef struct {
    struct {
        const char *name;
        double value;
    } metrics[MAX_AGENT_METRICS];
    int count;
    double clipped_low, clipped_high; // shares of the targets that fell outside the value range
} AgentReport;

// What the critics make of a policy, on a batch of single steps drawn evenly from replay. Start it zeroed,
// and free `features` after the last batch.
typedef struct {
    int critics, rows, width;
    float
        *features; // [critics, 3, rows, width]: the last hidden layer at (s, a), (s, pi(s)) and (s', pi(s'))
    float *rewards, *discounts; // [rows]
    double value;               // the mean of their Q(s, pi(s))
} Appraisal;

typedef struct Agent Agent;
struct Agent {
    // One iteration. They are numbered from 0.
    bool (*update)(Agent *agent, int64_t iteration, Error *error);
    // The actors as they are now. The caller owns the policy, and fills in its normaliser.
    Policy *(*publish)(Agent *agent);
    void (*report)(Agent *agent, AgentReport *report);
    // For any policy of the actors' shape. The rows depend only on the number `batch`.
    bool (*appraise)(Agent *agent, const Policy *policy, int member, int64_t batch, Appraisal *out,
                     Error *error);
    void (*destroy)(Agent *agent);

    NamedTensor *tensors;
    size_t tensor_count, tensor_capacity;
};

// The agent keeps `compute` and the device memory that `data` points to, and owns neither.
Agent *agent_new(const Config *config, const Description *task, Compute *compute, const AgentData *data,
                 Error *error);
void agent_destroy(Agent **agent);

// Saves or restores the tensors that are state, in fp32 whatever the device.
void agent_keep(Agent *agent, Compute *compute, State *state);
// Restores them from another run, all but the optimiser's, whose names start with "adam_": its count of steps
// starts again, and so must its moments.
void agent_adopt(Agent *agent, Compute *compute, State *state);

[[gnu::format(printf, 4, 5)]] void agent_name_tensor(Agent *agent, Tensor tensor, bool is_state,
                                                     const char *format, ...);

// The tensor of that name, or an absent one.
Tensor agent_tensor(const Agent *agent, const char *name);
