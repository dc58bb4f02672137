#include "actor/evaluation.h"

bool evaluation_advance(Evaluation *e, int64_t steps) {
    Player *player = e->player;
    if (e->steps == 0) e->faulted = !player_reset(player, e->reset, &e->fault);
    for (; steps > 0 && !e->faulted; steps--) {
        float action[MAX_ACTIONS];
        policy_act(e->policy, e->member, player->observation, action);
        e->faulted = !player_step(player, action, &e->fault);
        if (e->faulted) break;
        e->total += player->reward;
        for (int i = 0; i < player->environment->description.metric_count; i++)
            e->metrics[i] += player->metrics[i];
        if (player->end != EPISODE_OPEN || ++e->steps * player->action_repeat >= MAX_EVALUATION_FRAMES)
            return true;
    }
    return e->faulted;
}
