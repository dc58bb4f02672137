#include "actor/tasks/robot/start.h"

#include "actor/tasks/robot/parts.h"

enum { JOINT_POSITION, JOINT_VELOCITY, POSITION, HEADING, TILT, VELOCITY };

bool start_read(Start *start, const Node *root, const mjModel *model, Error *error) {
    const char *const *keys =
        KEYS("joint_position", "joint_velocity", "position", "heading", "tilt", "velocity");
    const Node *noise = node_find(node_find(root, "episode"), "noise");
    start->key = -1;
    bool ok = part_read(&start->key, model, mjOBJ_KEY, node_find(root, "keyframe"), error) &&
              read_mapping(noise, keys, error);
    for (int i = 0; ok && i < START_NOISES; i++)
        ok = read_number(node_find(noise, keys[i]), 0, LARGEST, &start->noise[i], error);
    return ok;
}

const mjtNum *start_pose(const Start *start, const mjModel *model) {
    return start->key < 0 ? model->qpos0 : model->key_qpos + start->key * model->nq;
}

static double jitter(const Start *start, int noise, uint64_t key, int axis) {
    return chance_within((Range){-start->noise[noise], start->noise[noise]}, key, 3 * noise + axis);
}

static void turn(mjtNum *quaternion, const mjtNum *rotation) {
    mjtNum by[4] = {1, 0, 0, 0};
    mju_quatIntegrate(by, rotation, 1);
    mju_mulQuat(quaternion, by, quaternion);
}

static void draw_free_body(const Start *start, uint64_t key, mjtNum *position, mjtNum *velocity) {
    for (int axis = 0; axis < 2; axis++) {
        position[axis] += jitter(start, POSITION, key, axis);
        velocity[axis] += jitter(start, VELOCITY, key, axis);
    }
    turn(position + 3, (mjtNum[]){jitter(start, TILT, key, 0), jitter(start, TILT, key, 1), 0});
    turn(position + 3, (mjtNum[]){0, 0, jitter(start, HEADING, key, 0)});
}

void start_draw(const Start *start, const Moment *now, const mjModel *model, mjData *data) {
    mj_resetDataKeyframe(model, data, start->key);
    for (int joint = 0; joint < model->njnt; joint++) {
        const uint64_t key = chance_key(now, CHANCE_START, joint);
        mjtNum *position = &data->qpos[model->jnt_qposadr[joint]];
        mjtNum *velocity = &data->qvel[model->jnt_dofadr[joint]];
        const mjtNum *limits = &model->jnt_range[2 * (ptrdiff_t)joint];
        if (model->jnt_type[joint] == mjJNT_FREE) draw_free_body(start, key, position, velocity);
        if (!joint_is_scalar(model, joint)) continue;
        *position += jitter(start, JOINT_POSITION, key, 0);
        if (model->jnt_limited[joint] && start->noise[JOINT_POSITION] > 0)
            *position = clamp(*position, limits[0], limits[1]);
        *velocity += jitter(start, JOINT_VELOCITY, key, 0);
    }
}
