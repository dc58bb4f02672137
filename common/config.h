// A run's settings. settings.def declares them.
#pragma once

#include "common/error.h"

#include <stddef.h>
#include <stdint.h>

#define PRESET_CHOICES "default|paper|rlpd|sac|throughput"

// The values of the choices, in settings.def's order.
enum { ALGORITHM_FUNCTIONAL, ALGORITHM_SOFT };
enum { ENCODER_SHARED, ENCODER_SEPARATE };
enum { PAIRING_SHARE, PAIRING_CROSS };
enum { BOOTSTRAP_OWN, BOOTSTRAP_MEAN };
enum { ACTOR_VALUE_LEAST, ACTOR_VALUE_MEAN };
enum { DEVICE_AUTO, DEVICE_CPU, DEVICE_CUDA };
enum { PRECISION_AUTO, PRECISION_FP32, PRECISION_BF16, PRECISION_TF32 };
enum { ISA_AUTO, ISA_PORTABLE, ISA_AVX2, ISA_AVX512 };

enum {
    MAX_SETTINGS = 128,
    MAX_TASK_OPTIONS = 32,
    MAX_LAG = 8,
    MAX_MEMBERS = 64,
    MAX_ENVS = 4096,
    MAX_EVAL_EPISODES = 1000,
    MAX_ENCODER_LAYERS = 16
};

typedef struct {
    char key[64];
    char value[256];
} Assignment;

// A task, and the `task.KEY=VALUE` settings that its environment is made with.
typedef struct {
    char name[256];
    Assignment options[MAX_TASK_OPTIONS];
    int option_count;
    char code[256]; // the plug-in or Python environment that this process's user named; never stored or sent
    struct Bundle *bundle; // a task file's files, or nullptr; whoever sets it destroys it
} TaskSpec;

typedef struct {
#define INTEGER(name, ...) int64_t name;
#define REAL(name, ...) double name;
#define SWITCH(name, ...) bool name;
#define CHOICE(name, ...) int name;
#include "common/settings.def"
#undef INTEGER
#undef REAL
#undef SWITCH
#undef CHOICE
    TaskSpec task;
    char demos[256], init[256]; // paths as they were typed, or empty; only a run's start reads them
    bool given[MAX_SETTINGS];   // by a preset, a file or the command line; in the order of `settings`
} Config;

typedef enum { SETTING_INTEGER, SETTING_REAL, SETTING_SWITCH, SETTING_CHOICE } SettingType;

typedef struct {
    const char *name;
    const char *initial;
    const char *choices;
    const char *help;
    double low, high;
    size_t offset;
    SettingType type;
    bool shapes_networks; // a run that starts from another's networks must have that run's value
    int first_format;     // of config.yaml, or 0 if all have it. In runs from before, it was in effect 0
} Setting;

extern const Setting settings[];
extern const int setting_count;

// The setting of that name, or nullptr.
const Setting *setting_find(const char *name);

// Whether a run that has started can go on with another value.
bool setting_may_change(const Setting *setting);

bool config_from_preset(Config *config, const char *preset, Error *error);

// Sets a setting, `task`, `task.KEY`, `demos` or `init` from text.
bool config_set(Config *config, const char *key, const char *value, Error *error);

// Sets a setting that nothing has set yet.
bool config_set_default(Config *config, const char *key, const char *value, Error *error);

// Checks the settings against each other, and fills in those that follow from the rest.
bool config_resolve(Config *config, Error *error);

// Fills in the widths that are 0. Stored settings keep the 0, so that they serve other tasks too.
void config_fit_task(Config *config, int action_count);

// The policies that a run trains. `members` counts its critics.
int config_actors(const Config *config);

// Whether the setting belongs to another algorithm than the run's.
bool config_ignores(const Config *config, const Setting *setting);

enum { SETTING_TEXT_SIZE = 40 };

// A setting's value, as config_set takes it.
void config_get(const Config *config, const Setting *setting, char text[SETTING_TEXT_SIZE]);

bool assignment_set(Assignment *assignment, const char *key, const char *value, Error *error);
bool task_spec_set_name(TaskSpec *task, const char *name, Error *error);
bool task_spec_set_option(TaskSpec *task, const char *key, const char *value, Error *error);
