#include "learner/linear/method.h"

#include "common/text.h"

#include <stdio.h>
#include <string.h>

static const Method methods[MAX_METHODS] = {
    {"gtd2", METHOD_GTD, SIGMA_UNUSED, {0, 0}, {1, 0}},
    {"gtd3", METHOD_GTD, SIGMA_UNUSED, {1, 0}, {0, 0}},
    // As the boxed Algorithms 3 and 4 have them, and as the Lagrangians (13) and (15) do.
    {"gtd4", METHOD_GTD, SIGMA_DUAL, {1, 0}, {1, 0}},
    {"gtd5", METHOD_GTD, SIGMA_DUAL, {1, 0}, {0, 1}},
    {"gtd4-lagrangian", METHOD_GTD, SIGMA_PRIMAL, {1, 0}, {1, 0}},
    {"gtd5-lagrangian", METHOD_GTD, SIGMA_PRIMAL, {0, 1}, {1, 0}},
    // Remarks 1 and 2.
    {"gtd2-identity", METHOD_GTD, SIGMA_UNUSED, {0, 0}, {0, 1}},
    {"gtd3-identity", METHOD_GTD, SIGMA_UNUSED, {0, 1}, {0, 0}},
    {"td", METHOD_TD, SIGMA_UNUSED, {0, 0}, {1, 0}},
    {"tdc", METHOD_TDC, SIGMA_UNUSED, {0, 0}, {1, 0}},
    {"target", METHOD_TARGET, SIGMA_UNUSED, {0, 0}, {0, 0}},
    {"lstd", METHOD_LSTD, SIGMA_UNUSED, {0, 0}, {0, 0}},
};

const Method *method_find(const char *name, Error *error) {
    const bool td0 = text_same_name(name, "td0") || text_same_name(name, "td(0)");
    char known[256] = "";
    for (int i = 0; i < MAX_METHODS; i++) {
        if (text_same_name(methods[i].name, td0 ? "td" : name)) return &methods[i];
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", i ? ", " : "", methods[i].name);
    }
    error_set(error, STATUS_BAD_INPUT, "unknown method '%s'; the methods are %s", name, known);
    return nullptr;
}

int method_find_list(const char *names, const Method *out[MAX_METHODS], Error *error) {
    for (int count = 0;; names++) {
        names += strspn(names, " ");
        char name[64];
        size_t length = strcspn(names, ",");
        const char *end = names + length;
        while (length > 0 && names[length - 1] == ' ') length--;
        snprintf(name, sizeof name, "%.*s", (int)length, names);
        const Method *method = method_find(name, error);
        if (!method) return 0;
        for (int i = 0; i < count; i++)
            if (out[i] == method) return refuse(error, "the method %s is named twice", method->name);
        out[count++] = method;
        names = end;
        if (!*names) return count;
    }
}

void method_penalties(const Method *method, double sigma, double ridge, Penalty *primal, Penalty *dual) {
    const double p = method->sigma == SIGMA_PRIMAL ? sigma : 1;
    const double q = method->sigma == SIGMA_DUAL ? sigma : 1;
    *primal = (Penalty){p * method->primal.covariance, p * method->primal.identity + ridge};
    *dual = (Penalty){q * method->dual.covariance, q * method->dual.identity};
}
