#include "learner/agent/transformer.h"

#include "common/numbers.h"

static Layer add(Parameters *parameters, int index, const char *part, LayerSpec spec) {
    char name[24];
    snprintf(name, sizeof name, "layer%d.%s", index, part);
    return layer_add(parameters, name, spec);
}

Transformer transformer_add(Parameters *p, int index, int width) {
    const float xavier = sqrtf(1.5F / (float)width); // of the three projections as one matrix
    Transformer net;
    net.query = add(p, index, "query", (LayerSpec){.inputs = width, .outputs = width, .bound = xavier});
    net.key = add(p, index, "key",
                  (LayerSpec){.inputs = width, .outputs = width, .bound = xavier, .no_bias = true});
    net.value = add(p, index, "value", (LayerSpec){.inputs = width, .outputs = width, .bound = xavier});
    net.out = add(p, index, "out", (LayerSpec){.inputs = width, .outputs = width, .norm = NORM_LAYER});
    net.up = add(p, index, "up",
                 (LayerSpec){.inputs = width, .outputs = 4 * width, .activation = ACTIVATION_GELU});
    net.down = add(p, index, "down", (LayerSpec){.inputs = 4 * width, .outputs = width, .norm = NORM_LAYER});
    return net;
}

// A pass for one token a sequence is thin, and stays in fp32.
static Form form_for(int queries, Form otherwise) {
    return queries == 1 ? FORM_EXACT : otherwise;
}

static float attention_scale(Tensor x) {
    return 1 / sqrtf((float)x.cols);
}

// [sequences, queries, tokens]
static Tensor attention_tensor(Work *work, Form form, Tensor x, int queries) {
    const int padded = (int)round_up(x.rows, work->row_multiple);
    return tensor_cols(arena_tensor(&work->arena, form, x.members, queries, padded), 0, x.rows);
}

static Tensor with_residual(Work *work, LayerPass *pass, const Layer *layer, Tensor values, Tensor x,
                            Tensor residual, Form form) {
    *pass = layer_bind(layer, values, x);
    pass->dense.residual = residual;
    return layer_run(work, pass, form);
}

Tensor transformer_forward(Work *work, TransformerPass *pass, const Transformer *net, Tensor values, Tensor x,
                           bool first_only) {
    const int queries = first_only ? 1 : x.rows;
    const Form operand = form_for(queries, FORM_OPERAND);
    const Form stream = form_for(queries, FORM_BOTH);
    const Tensor asking = tensor_join(tensor_rows(x, 0, queries));
    pass->x = x;

    // attention = softmax((asking Wq + bq) Wk' x' / sqrt(width))
    const Tensor query = layer_forward(work, &pass->query, &net->query, values, asking, operand);
    const Tensor key = layer_forward(work, &pass->key, &net->key, values, query, operand);
    pass->attention = attention_tensor(work, operand, x, queries);
    const size_t mark = work->arena.used;
    const Tensor scores = attention_tensor(work, FORM_EXACT, x, queries);
    RUN(work, product, scores, tensor_split(key, x.members), x, TRANSPOSE_B);
    RUN(work, softmax, pass->attention, scores, attention_scale(x));
    work_release(work, mark);

    // middle = LayerNorm(asking + ((attention x) Wv + bv) Wo + bo)
    const Tensor mixed = work_like(work, operand, asking);
    RUN(work, product, tensor_split(mixed, x.members), pass->attention, x, PRODUCT_PLAIN);
    const Tensor value = layer_forward(work, &pass->value, &net->value, values, mixed, operand);
    const Tensor middle = with_residual(work, &pass->out, &net->out, values, value, asking, stream);

    // y = LayerNorm(middle + GELU(middle W1 + b1) W2 + b2)
    const Tensor wide = layer_forward(work, &pass->up, &net->up, values, middle, operand);
    return tensor_split(with_residual(work, &pass->down, &net->down, values, wide, middle, stream),
                        x.members);
}

// Back through one layer, into a new tensor.
static Tensor back(Work *work, const LayerPass *pass, Tensor gradients, Tensor dy, Tensor dresidual,
                   Form form) {
    const Tensor dx = work_like(work, form, pass->dense.x);
    layer_backward(work, pass, gradients, (DenseGradient){.y = dy, .x = dx, .residual = dresidual});
    return dx;
}

Tensor transformer_backward(Work *work, const TransformerPass *pass, Tensor gradients, Tensor dy) {
    const Tensor x = pass->x;
    const int queries = pass->attention.rows;
    const Form operand = form_for(queries, FORM_OPERAND);
    const Tensor dx = work_like(work, FORM_EXACT, x);
    const Tensor dasking = tensor_join(tensor_rows(dx, 0, queries));
    const size_t mark = work->arena.used;
    if (queries < x.rows) RUN(work, copy, dx, NO_TENSOR);

    const Tensor dmiddle = work_like(work, FORM_EXACT, dasking);
    const Tensor dwide = back(work, &pass->down, gradients, tensor_join(dy), dmiddle, operand);
    layer_backward(work, &pass->up, gradients,
                   (DenseGradient){.y = dwide, .x = dmiddle, .accumulate_x = true});

    const Tensor dvalue = back(work, &pass->out, gradients, dmiddle, dasking, operand);
    const Tensor dmixed =
        tensor_split(back(work, &pass->value, gradients, dvalue, NO_TENSOR, operand), x.members);
    const Tensor dattention = attention_tensor(work, FORM_EXACT, x, queries);
    RUN(work, product, dattention, dmixed, x, TRANSPOSE_B);
    RUN(work, product, dx, pass->attention, dmixed, TRANSPOSE_A | ACCUMULATE);

    const Tensor dscores = attention_tensor(work, operand, x, queries);
    const Tensor dkey = work_like(work, operand, dmixed);
    RUN(work, softmax_backward, dscores, dattention, pass->attention, attention_scale(x));
    RUN(work, product, dkey, dscores, x, PRODUCT_PLAIN);
    RUN(work, product, dx, dscores, tensor_split(pass->key.dense.y, x.members), TRANSPOSE_A | ACCUMULATE);
    const Tensor dquery = back(work, &pass->key, gradients, tensor_join(dkey), NO_TENSOR, operand);
    layer_backward(work, &pass->query, gradients,
                   (DenseGradient){.y = dquery, .x = dasking, .accumulate_x = true});

    work_release(work, mark);
    return dx;
}
