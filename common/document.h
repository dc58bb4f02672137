// A YAML file as a tree that remembers its lines. Every value stays text, so that fac alone decides what
// `3e-4` or `no` means.
#pragma once

#include "common/error.h"
#include "common/memory.h"

enum { DOCUMENT_MAX_BYTES = 1 << 20, DOCUMENT_MAX_DEPTH = 8, DOCUMENT_MAX_NODES = 16384 };

typedef enum { NODE_TEXT, NODE_LIST, NODE_MAP } NodeKind;

typedef struct Node Node;
struct Node {
    NodeKind kind;
    const char *key;  // in its mapping; an item of a list has the list's
    const char *text; // empty unless it is NODE_TEXT
    Node *items;
    int count;
    const char *source; // the file's name, which the tree borrows
    int line;           // 0 if the source has no lines
};

// `name` is the root's key. An empty file is empty text. The caller clears `root`, after a failure too.
bool document_parse(Node *root, Bytes bytes, const char *source, const char *name, Error *error);
void document_clear(Node *root);

// Replaces the value at `path`, such as "episode.seconds", with the YAML in `text`. Its source is `source`.
bool document_replace(Node *root, const char *path, const char *text, const char *source, Error *error);

// The entry of a mapping under `key`, as text_same_name compares; or nullptr. `map` may be nullptr.
const Node *node_find(const Node *map, const char *key);

// Puts "FILE:LINE: " in front of the message.
void node_place(const Node *node, Error *error);
#define node_blame(node, error) (node_place(node, error), false)
#define node_refuse(node, error, ...)                                                                        \
    (error_set(error, STATUS_BAD_INPUT, __VA_ARGS__), node_blame(node, error))
