// Stages become a graph. It is captured from one stream, which is told before each task what that waits for.
#include "common/memory.h"
#include "learner/compute/cuda/nvidia/launch.h"
#include "learner/compute/cuda/nvidia/nvidia.h"

#include <stdlib.h>
#include <string.h>

#if CUDART_VERSION < 13000
#define get_capture_info cudaStreamGetCaptureInfo_v3
#define update_dependencies cudaStreamUpdateCaptureDependencies_v2
#else
#define get_capture_info cudaStreamGetCaptureInfo
#define update_dependencies cudaStreamUpdateCaptureDependencies
#endif

typedef struct {
    cudaGraphNode_t *nodes;
    size_t count, capacity;
} Nodes;

static void add_nodes(Nodes *to, const cudaGraphNode_t *nodes, size_t count) {
    to->nodes = memory_reserve(to->nodes, &to->capacity, to->count + count + 1, sizeof(cudaGraphNode_t));
    for (size_t i = 0; i < count; i++) to->nodes[to->count++] = nodes[i];
}

// Those that the stream's next work would wait for.
static Nodes latest_nodes(Nvidia *n) {
    enum cudaStreamCaptureStatus status;
    const cudaGraphNode_t *nodes = nullptr;
    const cudaGraphEdgeData *edges = nullptr;
    size_t count = 0;
    Nodes latest = {0};
    if (nvidia_check(n, get_capture_info(n->stream, &status, nullptr, nullptr, &nodes, &edges, &count)))
        add_nodes(&latest, nodes, count);
    return latest;
}

// Empties `nodes`.
static void go_on_from(Nvidia *n, Nodes *nodes) {
    nvidia_check(n, update_dependencies(n->stream, nodes->nodes, nullptr, nodes->count,
                                        cudaStreamSetCaptureDependencies));
    nodes->count = 0;
}

static void capture_tasks(Nvidia *n, const Stage *stage) {
    Nodes start = latest_nodes(n);
    Nodes ends[MAX_STAGE] = {0};
    bool awaited[MAX_STAGE] = {0};
    Nodes needed = {0};
    for (int t = 0; t < stage->count && n->failure.status == STATUS_OK; t++) {
        for (int w = stage->first_wait[t]; w < stage->first_wait[t + 1]; w++) {
            const int u = stage->waits[w].task;
            add_nodes(&needed, ends[u].nodes, ends[u].count);
            awaited[u] = true;
        }
        if (needed.count == 0) add_nodes(&needed, start.nodes, start.count);
        go_on_from(n, &needed);
        if (!nvidia_multiply(n, &stage->tasks[t])) nvidia_check(n, launch_task(&stage->tasks[t], n->stream));
        ends[t] = latest_nodes(n);
    }
    for (int t = 0; t < stage->count; t++) {
        if (!awaited[t]) add_nodes(&needed, ends[t].nodes, ends[t].count);
        free(ends[t].nodes);
    }
    if (needed.count > 0) go_on_from(n, &needed);
    free(needed.nodes);
    free(start.nodes);
}

void nvidia_drop_graph(Nvidia *n) {
    nvidia_check(n, cudaStreamSynchronize(n->stream));
    if (n->graph) cudaGraphExecDestroy(n->graph);
    n->graph = nullptr;
    nvidia_forget_products(n);
}

void nvidia_capture(Gpu *gpu, const Stage *stages, size_t count, Clock *clock, int precision) {
    Nvidia *n = (Nvidia *)gpu;
    nvidia_drop_graph(n);
    for (const Stage *stage = stages; stage < stages + count; stage++)
        for (int t = 0; stage->timetable.blocks == 0 && t < stage->count; t++)
            nvidia_prepare_product(n, &stage->tasks[t], precision);

    // Relaxed, since kernels are loaded at their first launch.
    if (!nvidia_check(n, cudaStreamBeginCapture(n->stream, cudaStreamCaptureModeRelaxed))) return;
    nvidia_check(n, launch_tick(clock, n->stream));
    for (const Stage *stage = stages; stage < stages + count; stage++)
        if (stage->timetable.blocks > 0)
            nvidia_check(n, launch_timetable(&stage->timetable, clock, n->stream));
        else
            capture_tasks(n, stage);

    cudaGraph_t graph = nullptr;
    if (nvidia_check(n, cudaStreamEndCapture(n->stream, &graph)))
        nvidia_check(n, cudaGraphInstantiate(&n->graph, graph, 0));
    if (graph) cudaGraphDestroy(graph);
}
