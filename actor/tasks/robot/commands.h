// The `commands` section: commands and goals, drawn at the start of an episode and again within it.
#pragma once

#include "actor/tasks/robot/program.h"

typedef struct Goal Goal;

typedef struct {
    Goal *items;
    int count;
} Commands;

// Binds each command's name.
bool commands_read(Commands *commands, const Node *node, Program *program, Error *error);
void commands_clear(Commands *commands);

// Draws those that are due, which at frame 0 is all of them. True if any was.
bool commands_draw(Commands *commands, const Program *program, mjData *data);
