// A simulator as a plug-in of fac: a shared library that defines `fac_plugin`. It links to nothing of fac's.
//
//     cc -O2 -shared -fPIC -I FAC/include env.c -o env.so
//     fac train ./env.so
//
// A process makes several environments and plays them in turn on one thread, so they must share no state.
#ifndef FAC_PLUGIN_H
#define FAC_PLUGIN_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// fac refuses a plug-in that was built for another.
#define FAC_PLUGIN_VERSION 1

// A part of the observation. Policies never see those that are for the critic only, which come last.
typedef struct {
    const char *name;
    int size;
    bool critic_only;
} FacObservation;

// Policies command values from `low` to `high`.
typedef struct {
    const char *name;
    double low, high;
} FacAction;

// Names are UTF-8, of at most 63 bytes. The arrays and the names last as long as the environment.
typedef struct {
    const FacObservation *observations;
    const FacAction *actions;
    const char *const *metrics; // such as the reward's terms; they reach metrics.jsonl
    int observation_count, action_count, metric_count;
    double control_period; // seconds in a step
    bool repeatable;       // the same FacReset and actions always give the same episode
} FacDescription;

// task.KEY=VALUE. The texts last until `create` returns.
typedef struct {
    const char *key, *value;
} FacOption;

typedef struct {
    uint64_t seed;
    int64_t frames;  // that the run has played, for curricula
    bool evaluation; // rather than training
} FacReset;

// What a step gives. All but the observation start as zeros.
typedef struct {
    double *observation; // the parts, one after another
    double *metrics;     // this step's share of each; an episode's shares are added up
    double reward;
    bool terminated; // a true end, after which there is no more reward
    bool truncated;  // a time limit
} FacFrame;

// A function that fails returns NULL or false, and says why here.
typedef struct {
    char message[512];
} FacError;

typedef struct {
    int version; // FAC_PLUGIN_VERSION
    // Fills a zeroed description, and returns the environment. It should refuse options that it does not
    // know.
    void *(*create)(const FacOption *options, int option_count, FacDescription *description, FacError *error);
    // A failure of either cuts the episode. A reset follows it.
    bool (*reset)(void *environment, const FacReset *reset, double *observation, FacError *error);
    bool (*step)(void *environment, const double *action, FacFrame *frame, FacError *error);
    void (*destroy)(void *environment);
} FacPlugin;

__attribute__((visibility("default"))) extern const FacPlugin fac_plugin;

#ifdef __cplusplus
}
#endif
#endif
