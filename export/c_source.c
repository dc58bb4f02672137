// A controller as one C99 file, which calls no library, not even libm.
#include "common/numbers.h"
#include "common/version.h"
#include "export/controller.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

// The generated code keeps this many sums in registers, and pads each layer's outputs to a multiple.
enum { BLOCK = 16 };

// In these texts, $ stands for the name and @ for the name in capitals.
static const char usage[] =
    "//\n"
    "// Compile this file with your program, and get its declarations with\n"
    "//   #define @_HEADER\n"
    "//   #include \"this file\"\n"
    "// With -D@_MAIN it is a program that runs the self-test, and exits with 0 if that passes.\n"
    "#ifndef @_DECLARED\n"
    "#define @_DECLARED\n"
    "#ifdef __cplusplus\n"
    "extern \"C\" {\n"
    "#endif\n\n";

static const char declarations[] =
    "\n"
    "// Returns 0. If an observation is not finite, or is absurdly large, it returns 1 and leaves `action` "
    "as\n"
    "// it was. It keeps no state, so any thread may call it.\n"
    "int $_act(const float observation[@_OBSERVATIONS], float action[@_ACTIONS]);\n\n"
    "// Runs the test vectors, and returns how many commands differ from fac's own: 0 is a pass.\n"
    "int $_self_test(void);\n\n"
    "// The observation is these fields, one after another.\n"
    "extern const char *const $_field_names[@_FIELDS];\n"
    "extern const int $_field_sizes[@_FIELDS];\n"
    "extern const char *const $_action_names[@_ACTIONS];\n\n"
    "#ifdef __cplusplus\n"
    "}\n"
    "#endif\n"
    "#endif\n\n"
    "#ifndef @_HEADER\n\n";

static const char affine[] =
    "// y = x * weight + bias, 16 outputs at a time. It skips the inputs that a ReLU has made 0.\n"
    "static void $_affine(const float *x, int inputs, const float *weight, const float *bias, int outputs,\n"
    "    float *y) {\n"
    "    short used[@_WIDTH];\n"
    "    int count = 0;\n"
    "    for (int i = 0; i < inputs; i++) {\n"
    "        used[count] = (short)i;\n"
    "        count += x[i] > 0 || x[i] < 0;\n"
    "    }\n"
    "    for (int first = 0; first < outputs; first += 16, weight += 16L * inputs, bias += 16, y += 16) {\n"
    "#define @_EACH(DO) \\\n"
    "    DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13) DO(14) "
    "DO(15)\n"
    "#define @_START(k) float sum##k = bias[k];\n"
    "#define @_ADD(k) sum##k += value * row[k];\n"
    "#define @_STORE(k) y[k] = sum##k;\n"
    "        @_EACH(@_START)\n"
    "        for (int i = 0; i < count; i++) {\n"
    "            const float value = x[used[i]];\n"
    "            const float *row = weight + 16L * used[i];\n"
    "            @_EACH(@_ADD)\n"
    "        }\n"
    "        @_EACH(@_STORE)\n"
    "    }\n"
    "}\n\n";

static const char rms[] =
    "// x /= sqrt(mean(x * x) + epsilon). The root is scaled into [1, 4), and found by Heron's method.\n"
    "static void $_rms(float *x, int count) {\n"
    "    float square = 0, root = 1.5f, scale = 1;\n"
    "    for (int i = 0; i < count; i++) square += x[i] * x[i];\n"
    "    square = square / (float)count + @_EPSILON;\n"
    "    for (int i = 0; i < 64 && square >= 4; i++) square *= 0.25f, scale *= 0.5f;\n"
    "    for (int i = 0; i < 64 && square < 1; i++) square *= 4, scale *= 2;\n"
    "    for (int i = 0; i < 4; i++) root = 0.5f * (root + square / root);\n"
    "    scale /= root;\n"
    "    for (int i = 0; i < count; i++) x[i] *= scale;\n"
    "}\n\n";

static const char relu[] = "static void $_relu(float *x, int count) {\n"
                           "    for (int i = 0; i < count; i++) x[i] = x[i] > 0 ? x[i] : 0;\n"
                           "}\n\n";

static const char hyperbolic[] =
    "// Lambert's continued fraction. Beyond 9, tanh is 1 to a float's precision.\n"
    "static void $_tanh(float *x, int count) {\n"
    "    for (int i = 0; i < count; i++) {\n"
    "        const float a = x[i] > 9 ? 9 : x[i] < -9 ? -9 : x[i];\n"
    "        float above = 31, below = 1;\n"
    "        for (int k = 29; k > 0; k -= 2) {\n"
    "            const float next = (float)k * above + a * a * below;\n"
    "            below = above;\n"
    "            above = next;\n"
    "        }\n"
    "        const float t = a * below / above;\n"
    "        x[i] = t > 1 ? 1 : t < -1 ? -1 : t;\n"
    "    }\n"
    "}\n\n";

static const char act_start[] =
    "int $_act(const float observation[@_OBSERVATIONS], float action[@_ACTIONS]) {\n"
    "    float a[@_WIDTH], b[@_WIDTH];\n"
    "    for (int i = 0; i < @_OBSERVATIONS; i++) {\n"
    "        a[i] = (observation[i] - $_mean[i]) * $_inverse_deviation[i];\n"
    "        if (!(a[i] > -1e12f && a[i] < 1e12f)) return 1;\n"
    "    }\n";

static const char ending[] =
    "    return 0;\n"
    "}\n\n"
    "int $_self_test(void) {\n"
    "    int wrong = 0;\n"
    "    for (int v = 0; v < @_TESTS; v++) {\n"
    "        float action[@_ACTIONS] = {0};\n"
    "        wrong += $_act($_test_observations + v * @_OBSERVATIONS, action);\n"
    "        for (int i = 0; i < @_ACTIONS; i++) {\n"
    "            const float error = action[i] - $_test_actions[v * @_ACTIONS + i];\n"
    "            const float allowed = 1e-5f * $_scale[i] + 2e-7f * (action[i] < 0 ? -action[i] : "
    "action[i]);\n"
    "            wrong += !(error >= -allowed && error <= allowed);\n"
    "        }\n"
    "    }\n"
    "    return wrong;\n"
    "}\n\n"
    "#ifdef @_MAIN\n"
    "int main(void) {\n"
    "    return $_self_test() != 0;\n"
    "}\n"
    "#endif\n"
    "#endif\n";

typedef struct {
    FILE *out;
    const char *name;
} Source;

// Only fac's own text comes this way.
static void put(const Source *source, const char *text) {
    for (; *text; text++) {
        if (*text != '$' && *text != '@') {
            fputc(*text, source->out);
            continue;
        }
        for (const char *c = source->name; *c; c++) fputc(*text == '@' ? toupper(*c) : *c, source->out);
    }
}

[[gnu::format(printf, 2, 3)]] static void print(const Source *source, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put(source, text);
}

// A user's text stays a comment: nothing in it can end a line, or join the next line to it.
static void put_comment(FILE *out, const char *text) {
    while (*text) {
        const size_t length = strcspn(text, "\n");
        fputs(length ? "// " : "//", out);
        for (size_t i = 0; i < length; i++) {
            fputc(iscntrl((unsigned char)text[i]) ? ' ' : text[i], out);
            if (text[i] == '?' && text[i + 1] == '?') fputc(' ', out);
        }
        fputs(memchr(text, '\\', length) ? " //\n" : "\n", out);
        text += length + (text[length] != '\0');
    }
}

static void put_string(FILE *out, const char *text) {
    fputs("    \"", out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fprintf(out, isprint(*c) && !strchr("\"\\?", *c) ? "%c" : "\\%03o", *c);
    fputs("\",\n", out);
}

// Nine digits give a float back exactly.
static void put_floats(const Source *source, const char *name, const float *values, size_t count) {
    print(source, "static const float $_%s[%zu] = {", name, count);
    for (size_t i = 0; i < count; i++) fprintf(source->out, "%s%.8ef,", i % 6 ? " " : "\n    ", values[i]);
    put(source, "\n};\n\n");
}

// As blocks of outputs, each [rows, BLOCK].
static void put_blocks(const Source *source, const char *part, int layer, const float *values, int rows,
                       int columns) {
    const size_t count = (size_t)rows * (size_t)round_up(columns, BLOCK);
    float *blocks = memory_new(count, sizeof *blocks);
    for (ptrdiff_t r = 0; r < rows; r++)
        for (ptrdiff_t c = 0; c < columns; c++)
            blocks[(c / BLOCK * rows + r) * BLOCK + c % BLOCK] = values[r * columns + c];
    char name[32];
    snprintf(name, sizeof name, "%s_%d", part, layer);
    put_floats(source, name, blocks, count);
    free(blocks);
}

static void put_interface(const Source *source, const Controller *c) {
    const Description *task = &c->context->description;
    const int fields = (int)json_array_size(json_object_get(c->description, "observations"));
    put(source,
        "// Written by fac " FAC_VERSION ". It is C99, needs no library, and allocates nothing.\n//\n");
    put_comment(source->out, c->manual);
    put(source, usage);
    print(source,
          "#define @_FORMAT %d\n#define @_OBSERVATIONS %d\n#define @_FIELDS %d\n#define @_ACTIONS %d\n",
          CONTROLLER_FORMAT, c->observations, fields, c->actions);
    print(source, "#define @_ACTION_REPEAT %d\n#define @_CONTROL_PERIOD %#.15g // seconds\n",
          c->context->action_repeat, task->control_period);
    put(source, "#define @_PERIOD (@_ACTION_REPEAT * @_CONTROL_PERIOD) // between calls\n");
    put(source, declarations);

    put(source, "const char *const $_field_names[@_FIELDS] = {\n");
    for (int i = 0; i < fields; i++) put_string(source->out, task->fields[i].name);
    put(source, "};\n\nconst int $_field_sizes[@_FIELDS] = {\n");
    for (int i = 0; i < fields; i++) print(source, "    %d,\n", task->fields[i].size);
    put(source, "};\n\nconst char *const $_action_names[@_ACTIONS] = {\n");
    for (int i = 0; i < c->actions; i++) put_string(source->out, task->actions[i].name);
    put(source, "};\n\n");
}

static void put_data(const Source *source, const Controller *c) {
    int64_t width = c->observations;
    put_floats(source, "mean", c->policy.mean, (size_t)c->observations);
    put_floats(source, "inverse_deviation", c->policy.scale, (size_t)c->observations);
    for (int i = 0; i < c->policy.layer_count; i++) {
        const PolicyLayer *layer = &c->policy.layers[i];
        put_blocks(source, "weight", i, layer->weight, layer->inputs, layer->outputs);
        put_blocks(source, "bias", i, layer->bias, 1, layer->outputs);
        width = max_of(width, round_up(layer->outputs, BLOCK));
    }
    put_floats(source, "centre", c->centre, (size_t)c->actions);
    put_floats(source, "scale", c->scale, (size_t)c->actions);
    put_floats(source, "test_observations", c->test_observations, TEST_VECTORS * (size_t)c->observations);
    put_floats(source, "test_actions", c->test_actions, TEST_VECTORS * (size_t)c->actions);
    print(source, "#define @_TESTS %d\n#define @_WIDTH %d\n#define @_EPSILON %.8ef\n\n", TEST_VECTORS,
          (int)width, NORM_EPSILON);
}

// An unused function would draw a warning.
static void put_functions(const Source *source, const Policy *policy) {
    bool norms[NORM_LAYER + 1] = {0};
    bool activations[ACTIVATION_GELU + 1] = {0};
    for (int i = 0; i < policy->layer_count; i++)
        norms[policy->layers[i].norm] = activations[policy->layers[i].activation] = true;
    put(source, affine);
    if (norms[NORM_RMS]) put(source, rms);
    if (activations[ACTIVATION_RELU]) put(source, relu);
    if (activations[ACTIVATION_TANH]) put(source, hyperbolic);

    put(source, act_start);
    char from = 'a';
    for (int i = 0; i < policy->layer_count; i++) {
        const PolicyLayer *layer = &policy->layers[i];
        const char to = from == 'a' ? 'b' : 'a';
        print(source, "    $_affine(%c, %d, $_weight_%d, $_bias_%d, %d, %c);\n", from, layer->inputs, i, i,
              layer->outputs, to);
        if (layer->norm == NORM_RMS) print(source, "    $_rms(%c, %d);\n", to, layer->outputs);
        if (layer->activation != ACTIVATION_NONE)
            print(source, "    $_%s(%c, %d);\n", layer->activation == ACTIVATION_RELU ? "relu" : "tanh", to,
                  layer->outputs);
        from = to;
    }
    print(source, "    for (int i = 0; i < @_ACTIONS; i++) action[i] = $_centre[i] + $_scale[i] * %c[i];\n",
          from);
    put(source, ending);
}

Bytes controller_to_c(const Controller *controller, const char *name) {
    Bytes text;
    const Source source = {memory_stream(&text), name};
    put_interface(&source, controller);
    put_data(&source, controller);
    put_functions(&source, &controller->policy);
    fclose(source.out);
    return text;
}
