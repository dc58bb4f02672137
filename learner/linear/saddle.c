#include "learner/linear/saddle.h"

static void set(Coefficient *coefficient, int lane, double at_zero, double at_one) {
    coefficient->fixed[lane] = at_zero;
    coefficient->per_sigma[lane] = at_one - at_zero;
}

void saddle_set(Saddle *saddle, int lane, const Method *method, double ridge, double dual_ratio) {
    Penalty primal[2];
    Penalty dual[2];
    for (int sigma = 0; sigma < 2; sigma++)
        method_penalties(method, sigma, ridge, &primal[sigma], &dual[sigma]);
    set(&saddle->primal_covariance, lane, primal[0].covariance, primal[1].covariance);
    set(&saddle->primal_identity, lane, primal[0].identity, primal[1].identity);
    set(&saddle->dual_covariance, lane, dual[0].covariance, dual[1].covariance);
    set(&saddle->dual_identity, lane, dual[0].identity, dual[1].identity);
    saddle->semi[lane] = method->kind != METHOD_GTD;
    saddle->corrected[lane] = method->kind != METHOD_TD;
    saddle->dual_ratio[lane] = dual_ratio;
}
