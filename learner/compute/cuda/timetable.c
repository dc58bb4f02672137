// Tasks that are tied tile by tile form chains. A block takes one tile through a whole chain, out of its own
// cache, and hears from no other. Every block does its jobs by depth, so none can wait for one that is stuck.
#include "learner/compute/cuda/timetable.h"

#include "common/memory.h"

#include <stdlib.h>

typedef struct {
    int depth[MAX_STAGE], height[MAX_STAGE]; // the longest runs of tied tasks before and after it
    int follows[MAX_STAGE], follower[MAX_STAGE];
    int order[MAX_STAGE];
    int *blocks[MAX_STAGE]; // for each of its tiles; a chain shares them
} Layout;

static void measure(const Stage *stage, Layout *l) {
    for (int t = 0; t < stage->count; t++)
        for (int u = 0; u < t; u++)
            if (stage->ties[t][u] && l->depth[t] <= l->depth[u]) l->depth[t] = l->depth[u] + 1;
    for (int u = stage->count - 1; u >= 0; u--)
        for (int t = u + 1; t < stage->count; t++)
            if (stage->ties[t][u] && l->height[u] <= l->height[t]) l->height[u] = l->height[t] + 1;
}

// By depth, and then the most urgent first.
static int sooner(const void *a, const void *b, void *context) {
    const Layout *l = context;
    const int x = *(const int *)a;
    const int y = *(const int *)b;
    if (l->depth[x] != l->depth[y]) return l->depth[x] - l->depth[y];
    return l->height[x] != l->height[y] ? l->height[y] - l->height[x] : x - y;
}

// The most urgent task that is tied to u tile by tile, or -1.
static int heir_of(const Stage *stage, const Layout *l, int u) {
    int heir = -1;
    for (int t = u + 1; t < stage->count; t++)
        if (stage->ties[t][u] == TIE_TILE && (heir < 0 || l->height[t] > l->height[heir])) heir = t;
    return heir;
}

// The heir of several tasks follows the deepest.
static void form_chains(const Stage *stage, Layout *l) {
    for (int t = 0; t < MAX_STAGE; t++) l->follows[t] = l->follower[t] = -1;
    for (int i = stage->count - 1; i >= 0; i--) {
        const int u = l->order[i];
        const int heir = heir_of(stage, l, u);
        if (heir < 0 || l->follows[heir] >= 0) continue;
        l->follows[heir] = u;
        l->follower[u] = heir; // NOLINT(clang-analyzer-security.ArrayBound): `order` holds tasks
    }
}

static int freer(const void *a, const void *b, void *context) {
    const int *busy_until = context;
    const int x = *(const int *)a;
    const int y = *(const int *)b;
    return busy_until[x] != busy_until[y] ? busy_until[x] - busy_until[y] : x - y;
}

// A chain goes to the blocks that have been idle longest. It goes round the idle ones again before it holds
// up another chain, unless few are idle.
static void deal_chains(const Stage *stage, Layout *l, int blocks) {
    int *busy_until = memory_new((size_t)blocks, sizeof(int)); // a depth
    int *queue = memory_new((size_t)blocks, sizeof(int));
    for (int b = 0; b < blocks; b++) queue[b] = b;
    for (int i = 0; i < stage->count; i++) {
        const int head = l->order[i];
        if (l->follows[head] >= 0) continue;
        const int tiles = tile_count(&stage->tasks[head].tiling);
        int *dealt = memory_new((size_t)tiles, sizeof(int));
        int end = 0;
        for (int t = head; t >= 0; t = l->follower[t]) {
            l->blocks[t] = dealt;
            end = l->depth[t] + 1;
        }
        qsort_r(queue, (size_t)blocks, sizeof *queue, freer, busy_until);
        int idle = 1;
        while (idle < blocks && busy_until[queue[idle]] <= l->depth[head]) idle++;
        if (2 * idle < blocks) idle = blocks;
        for (int tile = 0; tile < tiles; tile++) {
            dealt[tile] = queue[tile % idle];
            busy_until[dealt[tile]] = (int)max_of(busy_until[dealt[tile]], end);
        }
    }
    free(queue);
    free(busy_until);
}

static Timetable list_jobs(const Stage *stage, const Layout *l, int blocks) {
    bool awaited[MAX_STAGE] = {0};
    for (int w = 0; w < stage->first_wait[stage->count]; w++) awaited[stage->waits[w].task] = true;

    // first_job[b + 1] starts as where block b's jobs start, and moves on to where they end.
    int *first_job = memory_new((size_t)blocks + 2, sizeof(int));
    for (int t = 0; t < stage->count; t++)
        for (int tile = 0; tile < tile_count(&stage->tasks[t].tiling); tile++)
            first_job[l->blocks[t][tile] + 2]++;
    for (int b = 2; b < blocks + 2; b++) first_job[b] += first_job[b - 1];
    Job *jobs = memory_new((size_t)first_job[blocks + 1], sizeof(Job));
    for (int i = 0; i < stage->count; i++) {
        const int t = l->order[i];
        const Tiling *tiling = &stage->tasks[t].tiling;
        for (int tile = 0; tile < tile_count(tiling); tile++) {
            const int block = l->blocks[t][tile];
            jobs[first_job[block + 1]++] = (Job){.tile = tile_at(tiling, tile),
                                                 .task = t,
                                                 .first_wait = stage->first_wait[t],
                                                 .waits = stage->first_wait[t + 1] - stage->first_wait[t],
                                                 .signals = awaited[t]};
        }
    }
    // A block that has several of a task's tiles waits once.
    for (int b = 0; b < blocks; b++)
        for (int j = first_job[b] + 1; j < first_job[b + 1]; j++)
            if (jobs[j].task == jobs[j - 1].task) jobs[j].waits = 0;
    return (Timetable){
        .blocks = blocks, .first_job = first_job, .jobs = jobs, .waits = stage->waits, .tasks = stage->tasks};
}

Timetable timetable_plan(Stage *stage, int blocks) {
    Layout *l = memory_new(1, sizeof *l);
    measure(stage, l);
    for (int t = 0; t < stage->count; t++) l->order[t] = t;
    qsort_r(l->order, (size_t)stage->count, sizeof *l->order, sooner, l);
    form_chains(stage, l);
    deal_chains(stage, l, blocks);
    stage_find_waits(stage, l->follows);
    const Timetable timetable = list_jobs(stage, l, blocks);
    for (int t = 0; t < stage->count; t++)
        if (l->follows[t] < 0) free(l->blocks[t]);
    free(l);
    return timetable;
}
