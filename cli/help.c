#include "cli/help.h"

#include "actor/tasks/physics.h"
#include "common/version.h"
#include "learner/compute/cpu/cpu.h"

#include <protobuf-c/protobuf-c.h>
#include <string.h>
#include <zmq.h>

void help_overview(FILE *out, const Command *const *commands) {
    fputs("fac trains policies for continuous control.\n\nUsage: fac COMMAND [OPTIONS]\n\n", out);
    for (; *commands; commands++) fprintf(out, "  %-16s %s\n", (*commands)->name, (*commands)->summary);
    fputs("\n`fac COMMAND --help` says more, and `fac --version` gives the versions.\nTry: fac train "
          "cheetah-run\n",
          out);
}

static void print_settings(void) {
    Config initial;
    Config paper;
    Error error;
    config_from_preset(&initial, "default", &error);
    config_from_preset(&paper, "paper", &error);
    printf("\nSettings, as key=value:\n  %-20s %-8s %-8s %-26s %s\n", "name", "default", "paper", "values",
           "meaning");
    for (const Setting *setting = settings; setting < settings + setting_count; setting++) {
        char values[2][SETTING_TEXT_SIZE];
        char range[64];
        config_get(&initial, setting, values[0]);
        config_get(&paper, setting, values[1]);
        snprintf(range, sizeof range, "%.10g to %.10g", setting->low, setting->high);
        printf("  %-20s %-8s %-8s %-26s %s\n", setting->name, values[0], values[1],
               setting->choices ? setting->choices : range, setting->help);
    }
}

void help_command(const Command *command) {
    static const char *const assignments[] = {[ASSIGNS_NOTHING] = "",
                                              [ASSIGNS_TASK_OPTIONS] = " [task.KEY=VALUE...]",
                                              [ASSIGNS_SETTINGS] = " [KEY=VALUE...]"};
    printf("Usage: fac %s%s%s [OPTIONS]%s\n\n%s.\n\nOptions:\n", command->name, command->operand ? " " : "",
           command->operand ? command->operand : "", assignments[command->assigns], command->summary);
    for (const Option *option = command->options; option->name; option++)
        printf("  --%s %-*s %s\n", option->name, 19 - (int)strlen(option->name),
               option->value ? option->value : "", option->help);
    if (command->assigns == ASSIGNS_SETTINGS) print_settings();
    printf("\nExample: %s\n", command->example);
}

void help_version(void) {
    char numerical[128];
    int zmq[3];
    cpu_library_versions(numerical, sizeof numerical);
    zmq_version(&zmq[0], &zmq[1], &zmq[2]);
    printf("fac " FAC_VERSION "\nMuJoCo %s\n%s\nZeroMQ %d.%d.%d\nprotobuf-c %s\n", physics_version(),
           numerical, zmq[0], zmq[1], zmq[2], protobuf_c_version());
}
