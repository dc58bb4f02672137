#include "common/document.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

// libyaml's own loader has no limit on nesting, and takes quadratic time over it. So this one is built on
// the events.
typedef struct {
    Node *open[DOCUMENT_MAX_DEPTH]; // the collections that have not ended, outermost first
    size_t room[DOCUMENT_MAX_DEPTH];
    int depth, nodes;
    Node *waiting; // the root, or an entry that has its key but no value yet
    Node here;     // the place of the current event
} Builder;

static Node *add_item(Node *parent, size_t *room, const Node *place, const char *key) {
    parent->items = memory_reserve(parent->items, room, (size_t)parent->count + 1, sizeof(Node));
    Node *item = &parent->items[parent->count++];
    *item = (Node){.key = memory_copy_text(key),
                   .text = memory_copy_text(""),
                   .source = place->source,
                   .line = place->line};
    return item;
}

static bool take_key(Builder *b, Node *map, NodeKind kind, const char *text, Error *error) {
    if (kind != NODE_TEXT) return refuse(error, "expected 'name: value'");
    const Node *twin = node_find(map, text);
    if (twin) return refuse(error, "'%s' was already set on line %d", text, twin->line);
    b->waiting = add_item(map, &b->room[b->depth - 1], &b->here, text);
    return true;
}

static bool take_node(Builder *b, NodeKind kind, const char *text, Error *error) {
    Node *node = b->waiting;
    if (!node && b->depth == 0) return (kind == NODE_TEXT && !*text) || refuse(error, "a second document");
    if (!node) {
        Node *parent = b->open[b->depth - 1];
        if (++b->nodes > DOCUMENT_MAX_NODES) return refuse(error, "more than %d values", DOCUMENT_MAX_NODES);
        if (parent->kind == NODE_MAP) return take_key(b, parent, kind, text, error);
        node = add_item(parent, &b->room[b->depth - 1], &b->here, parent->key);
    }
    b->waiting = nullptr;
    node->kind = kind;
    free((void *)node->text);
    node->text = memory_copy_text(text);
    if (kind == NODE_TEXT) return true;
    if (b->depth == DOCUMENT_MAX_DEPTH) return refuse(error, "nested more than %d deep", DOCUMENT_MAX_DEPTH);
    b->room[b->depth] = 0;
    b->open[b->depth++] = node;
    return true;
}

static bool take_event(Builder *b, const yaml_event_t *event, Error *error) {
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return take_node(b, NODE_TEXT, (const char *)event->data.scalar.value, error);
    case YAML_SEQUENCE_START_EVENT:
        return take_node(b, NODE_LIST, "", error);
    case YAML_MAPPING_START_EVENT:
        return take_node(b, NODE_MAP, "", error);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        b->depth -= b->depth > 0;
        return true;
    case YAML_ALIAS_EVENT:
        return refuse(error, "YAML's aliases are not read; put quotes around a value that starts with '*'");
    default:
        return true;
    }
}

// A byte that is not Unicode is reported by its offset alone.
static int problem_line(const yaml_parser_t *parser, Bytes bytes) {
    if (parser->error != YAML_READER_ERROR) return (int)parser->problem_mark.line + 1;
    int line = 1;
    for (size_t i = 0; i < parser->problem_offset && i < bytes.size; i++)
        line += ((const char *)bytes.data)[i] == '\n';
    return line;
}

static bool build(Node *root, Bytes bytes, bool has_lines, Error *error) {
    Builder builder = {.waiting = root, .here = {.source = root->source}};
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, bytes.data, bytes.size);
    bool ok = true;
    for (bool ended = false; ok && !ended;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            builder.here.line = has_lines ? problem_line(&parser, bytes) : 0;
            ok = refuse(error, "not valid YAML: %s", parser.problem);
            break;
        }
        builder.here.line = has_lines ? (int)event.start_mark.line + 1 : 0;
        ok = take_event(&builder, &event, error);
        ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return ok || node_blame(&builder.here, error);
}

static Node empty_root(const char *source, const char *name, int line) {
    return (Node){
        .key = memory_copy_text(name), .text = memory_copy_text(""), .source = source, .line = line};
}

bool document_parse(Node *root, Bytes bytes, const char *source, const char *name, Error *error) {
    *root = empty_root(source, name, 1);
    return build(root, bytes, true, error);
}

void document_clear(Node *root) {
    for (int i = 0; i < root->count; i++) document_clear(&root->items[i]);
    free(root->items);
    free((void *)root->key);
    free((void *)root->text);
    *root = (Node){0};
}

static bool no_such_key(const Node *map, const char *key, const char *source, Error *error) {
    Nearest nearest = {.typed = key};
    for (int i = 0; map->kind == NODE_MAP && i < map->count; i++) nearest_offer(&nearest, map->items[i].key);
    if (!nearest.best) return refuse(error, "%s: %s has no named parts", source, map->key);
    return refuse(error, "%s: %s has no '%s'; the nearest is '%s'", source, map->key, key, nearest.best);
}

bool document_replace(Node *root, const char *path, const char *text, const char *source, Error *error) {
    Node *node = root;
    for (bool last = false; !last;) {
        char key[128];
        const size_t length = strcspn(path, ".");
        snprintf(key, sizeof key, "%.*s", (int)length, path);
        last = !path[length];
        path += length + !last;
        Node *found = (Node *)node_find(node, key);
        if (!found) return no_such_key(node, key, source, error);
        node = found;
    }
    Node old = *node;
    *node = empty_root(source, old.key, 0);
    document_clear(&old);
    return build(node, (Bytes){(void *)text, strlen(text)}, false, error);
}

const Node *node_find(const Node *map, const char *key) {
    for (int i = 0; map && map->kind == NODE_MAP && i < map->count; i++)
        if (text_same_name(map->items[i].key, key)) return &map->items[i];
    return nullptr;
}

void node_place(const Node *node, Error *error) {
    if (node->line)
        error_prefix(error, "%s:%d", node->source, node->line);
    else
        error_prefix(error, "%s", node->source);
}
