// The language of a task file's values.
//
//   expression  = sum [("<" | ">") sum]...      sum = product [("+" | "-") product]...
//   product     = factor [("*" | "/") factor]...
//   factor      = "-" factor | primary ["." AXES | "[" INDEX [":" INDEX] "]"]...
//   primary     = NUMBER | NAME | QUANTITY ["(" PART, ... ")"] | FUNCTION "(" expression, ... ")"
//               | "(" expression ")" | "[" expression, ... "]"
#pragma once

#include "actor/tasks/robot/program.h"

// Adds the expression in `node` to the program. Each quantity and name in it is explained in the object
// `terms`, unless that is nullptr.
bool expression_read(Program *program, const Node *node, Value *value, json_t *terms, Error *error);

// The same, for an expression that must give one number.
bool expression_read_scalar(Program *program, const Node *node, Value *value, Error *error);

// Lets later expressions use the node's key for `value`. It takes over `terms`, after a failure too.
bool expression_define(Program *program, const Node *node, Value value, json_t *terms, Error *error);
