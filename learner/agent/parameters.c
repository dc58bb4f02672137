#include "learner/agent/parameters.h"

#include "common/memory.h"
#include "common/numbers.h"
#include "common/random.h"

#include <stdlib.h>

Span parameters_add(Parameters *parameters, const char *layer, const char *part, int rows, int cols,
                    Init init) {
    enum { BF16_PER_CACHE_LINE = 32 };
    parameters->slots = memory_reserve(parameters->slots, &parameters->slot_capacity,
                                       parameters->slot_count + 1, sizeof(Slot));
    Slot *slot = &parameters->slots[parameters->slot_count++];
    *slot = (Slot){.span = {parameters->size, rows, cols}, .init = init};
    snprintf(slot->name, sizeof slot->name, "%s.%s", layer, part);
    parameters->size += (int)round_up((int64_t)rows * cols, BF16_PER_CACHE_LINE);
    return slot->span;
}

void parameters_place(Parameters *p, Arena *arena) {
    p->value = arena_tensor(arena, FORM_BOTH, p->members, 1, p->size);
    p->mean = arena_tensor(arena, FORM_EXACT, p->members, 1, p->size);
    p->square = arena_tensor(arena, FORM_EXACT, p->members, 1, p->size);
    p->gradient = arena_tensor(arena, FORM_EXACT, p->members, p->gradient_copies, p->size);
    if (p->has_target) p->target = arena_tensor(arena, FORM_BOTH, p->members, 1, p->size);
}

static void draw(Init init, uint64_t key, float *values, int count) {
    if (init.kind == INIT_NORMAL) random_normals(key, values, count);
    for (int i = 0; i < count; i++) {
        if (init.kind == INIT_CONSTANT) values[i] = 1;
        if (init.kind == INIT_UNIFORM)
            values[i] = (float)(2 * random_uniform(random_key(key, (uint64_t)i)) - 1);
        values[i] *= init.size;
    }
}

static void name_views(const Parameters *p, const Slot *slot, Agent *agent) {
    agent_name_tensor(agent, span_view(slot->span, p->value), true, "%s.%s", p->name, slot->name);
    agent_name_tensor(agent, span_view(slot->span, p->mean), true, "adam_mean.%s.%s", p->name, slot->name);
    agent_name_tensor(agent, span_view(slot->span, p->square), true, "adam_square.%s.%s", p->name,
                      slot->name);
    if (p->has_target)
        agent_name_tensor(agent, span_view(slot->span, p->target), true, "target.%s.%s", p->name, slot->name);
    for (int copy = 0; copy < p->gradient_copies; copy++)
        agent_name_tensor(agent, span_view(slot->span, parameters_gradient(p, 0, p->members, copy)), false,
                          "gradient%d.%s.%s", copy, p->name, slot->name);
}

void parameters_initialise(const Parameters *p, uint64_t key, Compute *compute, Agent *agent) {
    float *values = memory_new((size_t)p->size, sizeof *values);
    for (int m = 0; m < p->members; m++) {
        for (size_t i = 0; i < p->slot_count; i++) {
            const Slot *slot = &p->slots[i];
            draw(slot->init, random_key(random_key(key, (uint64_t)m), i), values + slot->span.offset,
                 slot->span.rows * slot->span.cols);
        }
        compute_write(compute, tensor_member(p->value, m), values);
        if (p->has_target) compute_write(compute, tensor_member(p->target, m), values);
    }
    free(values);
    for (size_t i = 0; i < p->slot_count; i++) name_views(p, &p->slots[i], agent);
}

void parameters_clear(Parameters *parameters) {
    free(parameters->slots);
    *parameters = (Parameters){0};
}

Adam parameters_adam(const Parameters *p, int first_member, int members, int first_col, int cols) {
    const Adam all = {.value = tensor_members(p->value, first_member, members),
                      .gradient = tensor_members(p->gradient, first_member, members),
                      .mean = tensor_members(p->mean, first_member, members),
                      .square = tensor_members(p->square, first_member, members),
                      .target = tensor_members(p->target, first_member, members)};
    return adam_columns(all, first_col, cols);
}
