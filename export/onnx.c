// A controller as an ONNX model. It uses operators that every runtime has.
#include "common/version.h"
#include "export/controller.h"

#include <onnx.pb-c.h>
#include <stdlib.h>
#include <string.h>

enum {
    IR_VERSION = 7,
    OPERATOR_SET = 13,
    MAX_NODES = 4 + 7 * MAX_POLICY_LAYERS,
    MAX_CONSTANTS = 4 + 3 * MAX_POLICY_LAYERS,
    MAX_ENTRIES = 16,
    VALUE_NAME_SIZE = 32
};

// Messages only point to their parts, which these hold.
typedef struct {
    Onnx__Node message;
    char name[VALUE_NAME_SIZE];
    char *inputs[3], *output;
} Node;

typedef struct {
    Onnx__Constant message;
    char name[VALUE_NAME_SIZE];
    int64_t dims[2];
} Constant;

typedef struct {
    Onnx__Value message;
    Onnx__Type type;
    Onnx__TensorType tensor;
    Onnx__Shape shape;
    Onnx__Dimension dims[2], *dim_list[2];
} Port;

typedef struct {
    Onnx__Graph message;
    char scope[16]; // starts the names of what is added
    Node nodes[MAX_NODES];
    Constant constants[MAX_CONSTANTS];
    Port input, output;
    Onnx__Node *node_list[MAX_NODES];
    Onnx__Constant *constant_list[MAX_CONSTANTS];
    Onnx__Value *input_list, *output_list;
    Onnx__Attribute axes, *axes_list;
    int64_t axis;
} Graph;

// These two return the name of the new value. With 0 rows, a constant is a vector.
static char *add_constant(Graph *g, const char *name, const float *values, int rows, int columns) {
    Constant *constant = &g->constants[g->message.n_initializer];
    *constant = (Constant){.message = ONNX__CONSTANT__INIT, .dims = {rows, columns}};
    snprintf(constant->name, VALUE_NAME_SIZE, "%s.%s", g->scope, name);
    constant->message.name = constant->name;
    constant->message.n_dims = rows ? 2 : 1;
    constant->message.dims = constant->dims + !rows;
    constant->message.data_type = ONNX__ELEMENT__FLOAT;
    constant->message.raw_data =
        (ProtobufCBinaryData){(size_t)(rows ? rows : 1) * (size_t)columns * sizeof(float), (uint8_t *)values};
    g->constant_list[g->message.n_initializer++] = &constant->message;
    return constant->name;
}

static char *add_node(Graph *g, char *operator, char *a, char *b, char *c) {
    Node *node = &g->nodes[g->message.n_node];
    *node = (Node){.message = ONNX__NODE__INIT, .inputs = {a, b, c}, .output = node->name};
    snprintf(node->name, VALUE_NAME_SIZE, "%s.%s", g->scope, operator);
    node->message.name = node->name;
    node->message.op_type = operator;
    node->message.n_input = 1 + (size_t)(b != nullptr) + (size_t)(c != nullptr);
    node->message.input = node->inputs;
    node->message.n_output = 1;
    node->message.output = &node->output;
    g->node_list[g->message.n_node++] = &node->message;
    return node->name;
}

static char *add_rms_norm(Graph *g, char *x) {
    static const float epsilon = NORM_EPSILON;
    char *mean = add_node(g, "ReduceMean", add_node(g, "Mul", x, x, nullptr), nullptr, nullptr);
    g->node_list[g->message.n_node - 1]->n_attribute = 1;
    g->node_list[g->message.n_node - 1]->attribute = &g->axes_list;
    char *square = add_node(g, "Add", mean, add_constant(g, "epsilon", &epsilon, 0, 1), nullptr);
    return add_node(g, "Div", x, add_node(g, "Sqrt", square, nullptr, nullptr), nullptr);
}

static char *add_layer(Graph *g, const PolicyLayer *layer, char *x) {
    char *weight = add_constant(g, "weight", layer->weight, layer->inputs, layer->outputs);
    x = add_node(g, "Gemm", x, weight, add_constant(g, "bias", layer->bias, 0, layer->outputs));
    if (layer->norm == NORM_RMS) x = add_rms_norm(g, x);
    if (layer->activation == ACTIVATION_NONE) return x;
    return add_node(g, layer->activation == ACTIVATION_RELU ? "Relu" : "Tanh", x, nullptr, nullptr);
}

// batch x columns, of float32.
static Onnx__Value *declare(Port *port, char *name, int columns) {
    *port = (Port){ONNX__VALUE__INIT,
                   ONNX__TYPE__INIT,
                   ONNX__TENSOR_TYPE__INIT,
                   ONNX__SHAPE__INIT,
                   {ONNX__DIMENSION__INIT, ONNX__DIMENSION__INIT},
                   {&port->dims[0], &port->dims[1]}};
    port->dims[0].dim_param = "batch";
    port->dims[1].dim_value = columns;
    port->shape.n_dim = 2;
    port->shape.dim = port->dim_list;
    port->tensor.elem_type = ONNX__ELEMENT__FLOAT;
    port->tensor.shape = &port->shape;
    port->type.tensor_type = &port->tensor;
    port->message.name = name;
    port->message.type = &port->type;
    return &port->message;
}

static Graph *graph_new(const Controller *c) {
    Graph *g = memory_new(1, sizeof *g);
    *g = (Graph){
        .message = ONNX__GRAPH__INIT, .axes = ONNX__ATTRIBUTE__INIT, .axes_list = &g->axes, .axis = 1};
    g->axes.name = "axes";
    g->axes.type = ONNX__ATTRIBUTE__KIND__INTS;
    g->axes.n_ints = 1;
    g->axes.ints = &g->axis;
    g->input_list = declare(&g->input, "observation", c->observations);
    g->output_list = declare(&g->output, "action", c->actions);
    g->message.name = "policy";
    g->message.node = g->node_list;
    g->message.initializer = g->constant_list;
    g->message.n_input = g->message.n_output = 1;
    g->message.input = &g->input_list;
    g->message.output = &g->output_list;

    strcpy(g->scope, "normaliser");
    char *x = add_node(g, "Sub", "observation", add_constant(g, "mean", c->policy.mean, 0, c->observations),
                       nullptr);
    x = add_node(g, "Mul", x, add_constant(g, "scale", c->policy.scale, 0, c->observations), nullptr);
    for (int i = 0; i < c->policy.layer_count; i++) {
        snprintf(g->scope, sizeof g->scope, "layers.%c", '0' + i);
        x = add_layer(g, &c->policy.layers[i], x);
    }
    strcpy(g->scope, "command");
    x = add_node(g, "Mul", x, add_constant(g, "scale", c->scale, 0, c->actions), nullptr);
    add_node(g, "Add", x, add_constant(g, "centre", c->centre, 0, c->actions), nullptr);
    g->nodes[g->message.n_node - 1].output = "action";
    return g;
}

static json_t *test_rows(const float *values, int columns) {
    json_t *rows = json_array();
    for (int r = 0; r < TEST_VECTORS; r++) {
        json_t *row = json_array();
        for (int i = 0; i < columns; i++) json_array_append_new(row, json_real(*values++));
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *metadata(const Controller *c) {
    const PolicyContext *context = c->context;
    return json_pack(
        "{si ss so sO si sf si sI s{so so}}", "fac_format", CONTROLLER_FORMAT, "task", context->task.name,
        "task_options", task_options_to_json(&context->task), "description", c->description, "action_repeat",
        context->action_repeat, "control_period", context->description.control_period, "member", c->member,
        "frames", (json_int_t)context->frames, "test_vectors", "observation",
        test_rows(c->test_observations, c->observations), "action", test_rows(c->test_actions, c->actions));
}

Bytes controller_to_onnx(const Controller *controller) {
    Onnx__Model model = ONNX__MODEL__INIT;
    Onnx__Entry entries[MAX_ENTRIES];
    Onnx__Entry *entry_list[MAX_ENTRIES];
    json_t *about = metadata(controller);
    const char *key = nullptr;
    json_t *value = nullptr;
    json_object_foreach(about, key, value) {
        Onnx__Entry *entry = entry_list[model.n_metadata_props] = &entries[model.n_metadata_props];
        model.n_metadata_props++;
        onnx__entry__init(entry);
        entry->key = (char *)key;
        entry->value = json_is_string(value) ? memory_copy_text(json_string_value(value))
                                             : json_dumps(value, JSON_ENCODE_ANY);
    }

    Graph *graph = graph_new(controller);
    Onnx__OperatorSet operators = ONNX__OPERATOR_SET__INIT;
    operators.version = OPERATOR_SET;
    model.ir_version = IR_VERSION;
    model.producer_name = "fac";
    model.producer_version = FAC_VERSION;
    model.doc_string = controller->manual;
    model.graph = &graph->message;
    model.n_opset_import = 1;
    model.opset_import = (Onnx__OperatorSet *[]){&operators};
    model.metadata_props = entry_list;
    Bytes bytes = {memory_new(onnx__model__get_packed_size(&model), 1), 0};
    bytes.size = onnx__model__pack(&model, bytes.data);

    for (size_t i = 0; i < model.n_metadata_props; i++) free(entries[i].value);
    json_decref(about);
    free(graph);
    return bytes;
}
