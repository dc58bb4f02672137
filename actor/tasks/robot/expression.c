#include "actor/tasks/robot/expression.h"

#include "actor/tasks/robot/functions.h"
#include "actor/tasks/robot/quantities.h"
#include "common/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NESTING = 32, WORD_SIZE = 256 };
#define SPACE " \t\r\n"

typedef struct {
    Program *program;
    const char *at;
    int nesting;
    json_t *terms; // or nullptr
    Error *error;
} Parser;

static bool parse_expression(Parser *p, Value *out);

static char peek(Parser *p) {
    p->at += strspn(p->at, SPACE);
    return *p->at;
}

static bool take(Parser *p, char sign) {
    if (peek(p) != sign) return false;
    p->at++;
    return true;
}

static bool expected(Parser *p, const char *what) {
    if (!peek(p)) return refuse(p->error, "expected %s at the end", what);
    if (*p->at == '^' || (*p->at == '*' && p->at[-1] == '*'))
        return refuse(p->error, "there are no powers; use squares(x), or x * x");
    return refuse(p->error, "expected %s before '%s'", what, p->at);
}

static void take_word(Parser *p, char word[WORD_SIZE]) {
    int length = 0;
    while (length < WORD_SIZE - 1 && (isalnum((unsigned char)*p->at) || *p->at == '_'))
        word[length++] = *p->at++;
    word[length] = '\0';
}

static bool constant(Parser *p, double number, Value *out) {
    if (!program_reserve(p->program, 1, out, p->error)) return false;
    *program_at(p->program, *out) = number;
    return true;
}

static bool parse_number(Parser *p, Value *out) {
    char *end = nullptr;
    const double number = strtod(p->at, &end);
    if (end == p->at || !isfinite(number)) return expected(p, "a finite number");
    p->at = end;
    return constant(p, number, out);
}

// A part's name is whatever stands between the commas, since models allow nearly anything.
static bool parse_parts(Parser *p, const Quantity *quantity, Parts *parts) {
    const mjModel *model = p->program->model;
    if (!take(p, '(')) {
        if (!quantity->may_be_all)
            return refuse(p->error, "%s needs a part of the model, as in %s(NAME)", quantity->name,
                          quantity->name);
        parts_add_all(parts, model, quantity->types.of[0]);
        return parts->count > 0 || refuse(p->error, "the model has nothing for '%s' to read", quantity->name);
    }
    do {
        char name[WORD_SIZE];
        peek(p);
        int length = (int)strcspn(p->at, ",)");
        while (length > 0 && strchr(SPACE, p->at[length - 1])) length--;
        snprintf(name, sizeof name, "%.*s", length, p->at);
        if (length == 0) return expected(p, "a name from the model");
        p->at += length;
        if (!parts_select(parts, model, quantity->types, name, p->error)) return false;
    } while (take(p, ','));
    return take(p, ')') || expected(p, "')'");
}

static bool parse_quantity(Parser *p, const Quantity *quantity, const char *start, Value *out) {
    Parts parts = {0};
    if (!parse_parts(p, quantity, &parts)) {
        free(parts.items);
        return false;
    }
    json_t *term = nullptr;
    const bool ok = quantity_add(p->program, quantity, parts, out, &term, p->error);
    size_t length = (size_t)(p->at - start);
    while (strchr(SPACE, start[length - 1])) length--;
    if (p->terms) json_object_setn(p->terms, start, length, term);
    json_decref(term);
    return ok;
}

static bool parse_call(Parser *p, const Function *function, Value *out) {
    Value arguments[MAX_ARGUMENTS];
    int count = 0;
    for (; count < function->count && take(p, count ? ',' : '('); count++)
        if (!parse_expression(p, &arguments[count])) return false;
    if (count < function->count || peek(p) == ',')
        return refuse(p->error, "%s is written %s(%s)", function->name, function->name, function->arguments);
    return (take(p, ')') || expected(p, "')'")) &&
           function_add(p->program, function, arguments, out, p->error);
}

static const Quantity *quantity_find(const char *name) {
    for (const Quantity *quantity = quantities; quantity->name; quantity++)
        if (strcmp(quantity->name, name) == 0) return quantity;
    return nullptr;
}

static bool unknown(const Parser *p, const char *word) {
    Nearest nearest = {.typed = word};
    for (int i = 0; i < p->program->binding_count; i++) nearest_offer(&nearest, p->program->bindings[i].name);
    for (const Quantity *quantity = quantities; quantity->name; quantity++)
        nearest_offer(&nearest, quantity->name);
    for (const Function *function = functions; function->name; function++)
        if (*function->arguments) nearest_offer(&nearest, function->name);
    return refuse(p->error, "unknown name '%s'; the nearest is '%s'", word, nearest.best);
}

static bool parse_name(Parser *p, Value *out) {
    const char *start = p->at;
    char word[WORD_SIZE];
    take_word(p, word);
    const Binding *binding = program_find(p->program, word);
    if (binding) {
        *out = binding->value;
        if (p->terms) json_object_update(p->terms, binding->terms);
        return true;
    }
    if (function_find(word)) return parse_call(p, function_find(word), out);
    return quantity_find(word) ? parse_quantity(p, quantity_find(word), start, out) : unknown(p, word);
}

static void add_places(Parts *places, Value value) {
    for (int i = 0; i < value.size && places->count <= MAX_OBSERVATIONS; i++)
        parts_add(places, (Part){.id = value.at + i});
}

static bool gather_if(Parser *p, bool ok, Parts places, Value *out) {
    if (!ok) free(places.items);
    return ok && function_gather(p->program, places, out, p->error);
}

static bool parse_list(Parser *p, Value *out) {
    Parts places = {0};
    bool ok = true;
    do {
        ok = parse_expression(p, out);
        if (ok) add_places(&places, *out);
    } while (ok && take(p, ','));
    return gather_if(p, ok && (take(p, ']') || expected(p, "',' or ']'")), places, out);
}

static bool parse_primary(Parser *p, Value *out) {
    if (take(p, '(')) return parse_expression(p, out) && (take(p, ')') || expected(p, "')'"));
    if (take(p, '[')) return parse_list(p, out);
    if (isdigit((unsigned char)peek(p)) || *p->at == '.') return parse_number(p, out);
    return isalpha((unsigned char)*p->at) || *p->at == '_' ? parse_name(p, out) : expected(p, "a value");
}

// Of each point, if the value is several.
static bool parse_axes(Parser *p, Value *value) {
    char axes[WORD_SIZE];
    take_word(p, axes);
    if (!*axes || axes[strspn(axes, "xyz")])
        return refuse(p->error, "'.%s' is not a choice of axes, such as .z or .xy", axes);
    if (value->size % 3 != 0 && (value->size != 2 || strchr(axes, 'z')))
        return refuse(p->error, "'.%s' needs points of 3 numbers, and this value has %d", axes, value->size);
    Parts places = {0};
    for (int point = 0; point < value->size; point += 3)
        for (const char *axis = axes; *axis; axis++)
            add_places(&places, (Value){value->at + point + *axis - 'x', 1});
    return function_gather(p->program, places, value, p->error);
}

static bool parse_index(Parser *p, long *index) {
    char *end = nullptr;
    if (!isdigit((unsigned char)peek(p))) return expected(p, "an index");
    *index = min_of(strtol(p->at, &end, 10), INT32_MAX);
    p->at = end;
    return true;
}

static bool parse_slice(Parser *p, Value *value) {
    long from = 0;
    if (!parse_index(p, &from)) return false;
    long to = from + 1;
    if (take(p, ':') && !parse_index(p, &to)) return false;
    if (from >= to || to > value->size)
        return refuse(p->error, "this value has %d numbers: take [0] to [%d], or a part of [0:%d]",
                      value->size, value->size - 1, value->size);
    *value = (Value){value->at + (int)from, (int)(to - from)};
    return take(p, ']') || expected(p, "']'");
}

static bool parse_factor(Parser *p, Value *out) {
    bool negative = false;
    while (peek(p) == '-' || *p->at == '+') negative ^= *p->at++ == '-';
    bool ok = parse_primary(p, out);
    while (ok && (*p->at == '.' || *p->at == '['))
        ok = *p->at++ == '.' ? parse_axes(p, out) : parse_slice(p, out);
    if (!ok || !negative) return ok;
    Value sides[2] = {{0}, *out};
    return constant(p, 0, &sides[0]) && function_add(p->program, function_find("-"), sides, out, p->error);
}

static bool parse_level(Parser *p, int level, Value *out) {
    static const char *const signs[] = {"<>", "+-", "*/"};
    if (level == COUNT(signs)) return parse_factor(p, out);
    if (!parse_level(p, level + 1, out)) return false;
    while (peek(p) && strchr(signs[level], *p->at)) {
        const Function *function = function_find((char[]){*p->at++, '\0'});
        Value sides[2] = {*out};
        if (!parse_level(p, level + 1, &sides[1]) ||
            !function_add(p->program, function, sides, out, p->error))
            return false;
        // Elsewhere `a < x < b` means a range, and here it would quietly not.
        if (level == 0 && peek(p) && strchr(signs[0], *p->at))
            return refuse(p->error, "comparisons do not chain; write (a < x) * (x < b)");
    }
    return true;
}

static bool parse_expression(Parser *p, Value *out) {
    if (p->nesting == MAX_NESTING) return refuse(p->error, "nested more than %d deep", MAX_NESTING);
    p->nesting++;
    const bool ok = parse_level(p, 0, out);
    p->nesting--;
    return ok;
}

bool expression_read(Program *program, const Node *node, Value *value, json_t *terms, Error *error) {
    if (node->kind == NODE_LIST)
        return node_refuse(node, error, "an expression that starts with '[' needs quotes around it");
    Parser parser = {.program = program, .terms = terms, .error = error};
    if (!read_text(node, &parser.at, error)) return false;
    return (parse_expression(&parser, value) && (!peek(&parser) || expected(&parser, "an operator"))) ||
           node_blame(node, error);
}

bool expression_read_scalar(Program *program, const Node *node, Value *value, Error *error) {
    return expression_read(program, node, value, nullptr, error) &&
           (value->size == 1 ||
            node_refuse(node, error,
                        "%s must be one number, not %d; reduce it with sum, mean, squares or norm", node->key,
                        value->size));
}

bool expression_define(Program *program, const Node *node, Value value, json_t *terms, Error *error) {
    const char *name = node->key;
    if (program_find(program, name) || function_find(name) || quantity_find(name)) {
        json_decref(terms);
        return node_refuse(node, error, "the name '%s' is taken; choose another", name);
    }
    program_bind(program, name, value, terms);
    return true;
}
