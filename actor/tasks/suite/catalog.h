// The built-in tasks. A new one is a definition in its domain's file, and a name here.
#pragma once

#include "actor/tasks/tasks.h"

// clang-format off
#define BUILT_IN_TASKS(X) \
    X(acrobot_swingup) X(acrobot_swingup_sparse) \
    X(ball_in_cup_catch) \
    X(cartpole_balance) X(cartpole_balance_sparse) X(cartpole_swingup) X(cartpole_swingup_sparse) \
    X(cheetah_run) \
    X(dog_stand) X(dog_walk) X(dog_trot) X(dog_run) \
    X(finger_spin) X(finger_turn_easy) X(finger_turn_hard) \
    X(fish_upright) X(fish_swim) \
    X(hopper_stand) X(hopper_hop) \
    X(humanoid_stand) X(humanoid_walk) X(humanoid_run) \
    X(manipulator_bring_ball) \
    X(pendulum_swingup) \
    X(point_mass_easy) \
    X(quadruped_walk) X(quadruped_run) \
    X(reacher_easy) X(reacher_hard) \
    X(swimmer_swimmer6) X(swimmer_swimmer15) \
    X(walker_stand) X(walker_walk) X(walker_run)
// clang-format on

#define DECLARE_TASK(task) extern const Task task;
BUILT_IN_TASKS(DECLARE_TASK)
