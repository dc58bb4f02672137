// What the algorithms share: `members` critics divided among the lanes, a batch, Adam's steps, the memory for
// all of it, and the sums behind a report. An algorithm's own structure starts with an Ensemble.
#pragma once

#include "learner/agent/parameters.h"

// A lane's part of the ensemble: it alone updates these members, and draws their shares of a batch.
typedef struct {
    Work work;
    int index;
    int first, count;
} Team;

enum { MAX_PARAMETER_SETS = 4 };

typedef struct Ensemble Ensemble;
struct Ensemble {
    // The algorithm fills in these, and the agent's publish, report and appraise.
    Agent agent;
    Parameters *sets[MAX_PARAMETER_SETS + 1]; // ends with nullptr; the order decides their first values
    void (*place)(Ensemble *ensemble, Arena *arena); // lays out its own tensors that lanes share
    void (*iterate)(Ensemble *ensemble, Team *team); // one lane's part of one iteration

    Config config;
    Compute *compute;
    AgentData data;
    Team teams[MAX_MEMBERS];
    int64_t unreported; // iterations

    Tensor inputs;             // [1, batch, observation + action]
    Tensor rewards, discounts; // [1, batch, 1]
    Tensor next_observations;  // [1, batch, observation]
    Tensor changes;            // like those, for one step, if the algorithm places it
    Tensor observations;       // [1, batch, observation], for the actors' step
    Tensor stats;              // [members, 1, STAT_COUNT]
};

// A zeroed structure of `size` bytes that starts with an Ensemble.
void *ensemble_new(size_t size, const Config *config, Compute *compute, const AgentData *data);
// Measures an iteration, takes its memory, and draws the first parameters. A failure destroys the agent.
bool ensemble_start(Ensemble *ensemble, Error *error);
// The agent's `destroy`, unless the algorithm has more to free first.
void ensemble_destroy(Agent *agent);

// Each stat's mean over the members and the iterations since the last call.
void ensemble_take_stats(Ensemble *ensemble, double means[STAT_COUNT]);

// The lane's members of a tensor.
static inline Tensor team_members(const Team *team, Tensor all) {
    return tensor_members(all, team->first, team->count);
}

// The rows of a batch that the lane draws.
Tensor team_rows(const Ensemble *ensemble, const Team *team, Tensor batch);

// For one update of an iteration. Purpose 0 is the batch's.
uint64_t ensemble_key(const Ensemble *ensemble, int update, int purpose);

// These draw the lane's rows, and wait for no other lane. The first fills inputs, rewards, discounts,
// next_observations and changes for a critic update, and the second fills observations.
void ensemble_sample_transitions(const Ensemble *ensemble, Team *team, int update);
void ensemble_sample_states(const Ensemble *ensemble, Team *team);

// Step number `step` of an iteration's `steps` of Adam, which also moves any targets. The first moves the
// lane's own members. The second waits for every lane's gradients, and moves a slice of all members.
void ensemble_descend_own(const Ensemble *ensemble, Team *team, const Parameters *set, int step,
                          int64_t steps);
void ensemble_descend_shared(const Ensemble *ensemble, Team *team, const Parameters *set, int step,
                             int64_t steps);
