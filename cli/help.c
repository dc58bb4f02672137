#include "cli/help.h"

#include "actor/tasks/physics.h"
#include "common/log.h"
#include "common/numbers.h"
#include "common/text.h"
#include "common/version.h"
#include "learner/compute/cpu/cpu.h"

#include <protobuf-c/protobuf-c.h>
#include <string.h>
#include <sys/ioctl.h>
#include <zmq.h>

enum { MEANING_COLUMN = 25, WIDEST = 110, NARROWEST = 60 };

typedef struct {
    FILE *out;
    int width;
    const char *heading, *name, *plain; // escape codes, or ""
} Page;

static Page page_on(FILE *out) {
    struct winsize window = {0};
    ioctl(fileno(out), TIOCGWINSZ, &window);
    const int width = window.ws_col ? (int)clamp(window.ws_col - 1, NARROWEST, WIDEST) : WIDEST;
    if (log_has_colour(fileno(out))) return (Page){out, width, "\033[1m", "\033[36m", "\033[0m"};
    return (Page){out, width, "", "", ""};
}

static void print_heading(Page page, const char *heading) {
    fprintf(page.out, "\n%s%s:%s\n", page.heading, heading, page.plain);
}

// A name and what follows it, then their meaning, wrapped in a column of its own.
static void print_entry(Page page, const char *name, const char *value, const char *meaning, int indent) {
    fprintf(page.out, "  %s%s%s%s", page.name, name, page.plain, value);
    int column = 2 + (int)(strlen(name) + strlen(value));
    for (bool first = true; *meaning; first = false) {
        const int length = (int)strcspn(meaning, " ");
        if (first ? column >= indent - 1 : column + 1 + length > page.width) {
            fputc('\n', page.out);
            column = 0;
        }
        column += fprintf(page.out, "%*s%.*s", (int)max_of(indent - column, 1), "", length, meaning);
        meaning += length + strspn(meaning + length, " ");
    }
    fputc('\n', page.out);
}

void help_overview(FILE *out, const Command *const *commands) {
    const Page page = page_on(out);
    fprintf(out, "fac trains policies for continuous control.\n\n%sUsage:%s fac COMMAND [OPTIONS]\n\n",
            page.heading, page.plain);
    for (const Command *const *command = commands; *command; command++)
        print_entry(page, (*command)->name, "", (*command)->summary, 20);
    fputs("\n`fac COMMAND --help` says more, and `fac --version` gives the versions.\n", out);
    if (*commands) fprintf(out, "Try: %s\n", (*commands)->example);
}

SettingFacts help_setting_facts(const Setting *setting) {
    SettingFacts facts = {0};
    for (int i = 0;
         i < MAX_PRESETS && text_nth_choice(PRESET_CHOICES, i, facts.presets[i].name, SETTING_TEXT_SIZE);
         i++) {
        Config config;
        config_from_preset(&config, facts.presets[i].name, &(Error){0});
        config_get(&config, setting, facts.presets[i].value);
        facts.preset_count++;
    }
    if (setting->choices)
        snprintf(facts.values, sizeof facts.values, "%s", setting->choices);
    else
        snprintf(facts.values, sizeof facts.values, "%.10g to %.10g", setting->low, setting->high);
    return facts;
}

void help_settings(void) {
    const Page page = page_on(stdout);
    for (const Setting *setting = settings; setting < settings + setting_count; setting++) {
        const SettingFacts facts = help_setting_facts(setting);
        const char *initial = facts.presets[0].value;
        char others[sizeof facts.presets] = "";
        for (int i = 1; i < facts.preset_count && strcmp(setting->name, "preset") != 0; i++)
            if (strcmp(facts.presets[i].value, initial) != 0)
                snprintf(others + strlen(others), sizeof others - strlen(others), "; %s: %s",
                         facts.presets[i].name, facts.presets[i].value);
        char value[SETTING_TEXT_SIZE + 1];
        char meaning[1024];
        snprintf(value, sizeof value, "=%s", initial);
        snprintf(meaning, sizeof meaning, "%s [%s%s]", setting->help, facts.values, others);
        print_entry(page, setting->name, value, meaning, MEANING_COLUMN + 3);
    }
}

void help_command(const Command *command) {
    static const char *const assignments[] = {[ASSIGNS_NOTHING] = "",
                                              [ASSIGNS_TASK_OPTIONS] = " [task.KEY=VALUE...]",
                                              [ASSIGNS_SETTINGS] = " [KEY=VALUE...]"};
    const Page page = page_on(stdout);
    printf("%sUsage:%s fac %s%s%s%s%s\n\n%s.\n", page.heading, page.plain, command->name,
           command->operand ? " " : "", command->operand ? command->operand : "",
           command->options[0].name ? " [OPTIONS]" : "", assignments[command->assigns], command->summary);
    if (command->options[0].name) print_heading(page, "Options");
    for (const Option *option = command->options; option->name; option++) {
        char name[64];
        char value[128];
        snprintf(name, sizeof name, "--%s", option->name);
        snprintf(value, sizeof value, "%s%s", option->value ? " " : "", option->value ? option->value : "");
        print_entry(page, name, value, option->help, MEANING_COLUMN);
    }
    if (command->assigns == ASSIGNS_SETTINGS) {
        print_heading(page, "Settings, with their defaults");
        help_settings();
    }
    printf("\n%sExample:%s %s\n", page.heading, page.plain, command->example);
    for (int i = 0; i < MAX_EXAMPLES && command->more_examples[i]; i++)
        printf("         %s\n", command->more_examples[i]);
}

void help_version(void) {
    char numerical[128];
    int zmq[3];
    cpu_library_versions(numerical, sizeof numerical);
    zmq_version(&zmq[0], &zmq[1], &zmq[2]);
    printf("fac " FAC_VERSION "\nMuJoCo %s\n%s\nZeroMQ %d.%d.%d\nprotobuf-c %s\n", physics_version(),
           numerical, zmq[0], zmq[1], zmq[2], protobuf_c_version());
}
