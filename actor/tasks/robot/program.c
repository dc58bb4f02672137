#include "actor/tasks/robot/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void program_clear(Program *program) {
    for (int i = 0; i < program->operation_count; i++) free(program->operations[i].parts.items);
    for (int i = 0; i < program->binding_count; i++) json_decref(program->bindings[i].terms);
    free(program->touching);
    free(program->numbers);
    free(program->operations);
    free(program->bindings);
}

bool program_reserve(Program *program, int size, Value *value, Error *error) {
    if (size > MAX_OBSERVATIONS)
        return refuse(error, "a value may have at most %d numbers", MAX_OBSERVATIONS);
    if (program->number_count + size > MAX_PROGRAM_NUMBERS)
        return refuse(error, "a task's expressions may hold at most %d numbers", MAX_PROGRAM_NUMBERS);
    *value = (Value){program->number_count, size};
    program->number_count += size;
    program->numbers = memory_reserve(program->numbers, &program->number_room, (size_t)program->number_count,
                                      sizeof(double));
    memset(program_at(program, *value), 0, (size_t)size * sizeof(double));
    return true;
}

bool program_add(Program *program, Operation operation, int size, Value *out, Error *error) {
    if (!program_reserve(program, size, &operation.out, error) ||
        !program_reserve(program, operation.memory.size, &operation.memory, error)) {
        free(operation.parts.items);
        return false;
    }
    if (operation.remembered.size == 0) operation.remembered = operation.out;
    program->operations = memory_reserve(program->operations, &program->operation_room,
                                         (size_t)program->operation_count + 1, sizeof operation);
    program->operations[program->operation_count++] = operation;
    *out = operation.out;
    return true;
}

void program_bind(Program *program, const char *name, Value value, json_t *terms) {
    program->bindings = memory_reserve(program->bindings, &program->binding_room,
                                       (size_t)program->binding_count + 1, sizeof(Binding));
    Binding *binding = &program->bindings[program->binding_count++];
    *binding = (Binding){.value = value, .terms = terms};
    snprintf(binding->name, NAME_SIZE, "%s", name);
}

const Binding *program_find(const Program *program, const char *name) {
    for (int i = 0; i < program->binding_count; i++)
        if (strcmp(program->bindings[i].name, name) == 0) return &program->bindings[i];
    return nullptr;
}

static void find_contacts(Program *program) {
    const mjModel *model = program->model;
    memset(program->touching, 0, (size_t)(model->ngeom + model->nbody));
    for (int i = 0; i < program->data->ncon; i++) {
        const mjContact *contact = &program->data->contact[i];
        const int *geoms = contact->geom; // -1 for a flex
        const bool itself = geoms[0] >= 0 && geoms[1] >= 0 &&
                            model->body_rootid[model->geom_bodyid[geoms[0]]] ==
                                model->body_rootid[model->geom_bodyid[geoms[1]]];
        const uint8_t flag = itself ? TOUCHES_ITSELF : TOUCHES_OTHER;
        for (int side = 0; side < 2; side++) {
            if (geoms[side] < 0 || contact->exclude) continue;
            program->touching[geoms[side]] |= flag;
            program->touching[model->ngeom + model->geom_bodyid[geoms[side]]] |= flag;
        }
    }
}

void program_run(Program *program, bool again) {
    if (program->touching) find_contacts(program);
    for (int i = 0; i < program->operation_count; i++) {
        const Operation *operation = &program->operations[i];
        if (!again || !operation->once)
            operation->run(operation, program, program_at(program, operation->out));
    }
}

void program_remember(Program *program) {
    for (int i = 0; i < program->operation_count; i++) {
        const Operation *operation = &program->operations[i];
        if (operation->memory.size)
            memcpy(program_at(program, operation->memory), program_at(program, operation->remembered),
                   (size_t)operation->memory.size * sizeof(double));
    }
}
