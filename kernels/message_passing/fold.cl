/* GVN_FOLD. Part of steps.cl. */

typedef struct fold_kind {
    int formula, combination;
    bool arg, weighted;
} fold_kind;

/* `edges` has the bits of the args. */
typedef struct folded {
    quad values, edges;
} folded;

FUNCTION bool is_extreme(fold_kind kind) {
    return kind.combination == GVN_LEAST || kind.combination == GVN_GREATEST;
}

FUNCTION void combine(fold_kind kind, folded *so_far, int i, float term, float edge, bool first) {
    float value = so_far->values.at[i];
    if (!is_extreme(kind)) {
        so_far->values.at[i] = kind.combination == GVN_ADDING ? value + term : value * term;
    } else if (first | GVN_BEATS(kind.combination, term, value)) {
        so_far->values.at[i] = term;
        so_far->edges.at[i] = edge;
    }
}

FUNCTION folded start_fold(const whole_step *job, fold_kind kind) {
    folded start;
    start.values = quad_of(kind.combination == GVN_MULTIPLYING ? 1.0F : 0.0F);
    start.edges = quad_of(bits_to_float((uint32_t)job->arguments.settings.no_edge));
    return start;
}

FUNCTION void finish_fold(const whole_step *job, fold_kind kind, int64_t row, columns own,
                          folded result) {
    bool shared = kind.formula == GVN_IS_EXTREME || kind.formula == GVN_UNLESS_ZERO;
    quad c = shared ? load_quad(ROW(c, GVN_C, row), own) : quad_of(0.0F);
    quad addend = HAS(GVN_ADDEND) ? load_quad(ROW(addend, GVN_ADDEND, row), own) : quad_of(0.0F);
    quad bias = HAS(GVN_BIAS) ? load_quad(job->bias, own) : quad_of(0.0F);
    float factor = job->arguments.settings.factor;
    if (HAS(GVN_ROW_SCALES))
        factor *= *ROW(row_scales, GVN_ROW_SCALES, row);
    UNROLL
    for (int i = 0; i < 4; i++) {
        float value = result.values.at[i];
        if (shared)
            value = kind.formula == GVN_IS_EXTREME ? c.at[i] / value : c.at[i] * value;
        result.values.at[i] = fmaf(value, factor, addend.at[i]) + bias.at[i];
    }
    store_quad(ROW(out, GVN_OUT, row), own, result.values);
    if (kind.arg)
        store_quad(ROW(arg, GVN_ARG, row), own, result.edges);
}

typedef struct operands {
    quad a, b, c;
    float weight;
} operands;

FUNCTION operands load_operands(const whole_step *job, fold_kind kind, place here, columns own,
                                quad of_row) {
    int count = gvn_operand_count(kind.formula), by_row = gvn_operand_of_row(kind.formula);
    operands found;
    found.a = by_row == GVN_A ? of_row : load_quad(AT(a, GVN_A, here), own);
    found.b = by_row == GVN_B || count < 2 ? of_row : load_quad(AT(b, GVN_B, here), own);
    found.c = count < 3 ? of_row : load_quad(AT(c, GVN_C, here), own);
    found.weight = kind.weighted ? weight_at(job, here, own.head) : 1.0F;
    return found;
}

/* Sums say where they round, so that the compiler cannot make aligned and other columns differ. */
FUNCTION void take_operands(fold_kind kind, operands found, uint32_t edge, bool first,
                            folded *result) {
    UNROLL
    for (int i = 0; i < 4; i++) {
        float term = gvn_fold_formula(kind.formula, found.a.at[i], found.b.at[i], found.c.at[i],
                                      found.weight);
        if (kind.combination != GVN_ADDING)
            combine(kind, result, i, term, bits_to_float(edge), first);
        else if (kind.formula == GVN_WEIGHTED)
            result->values.at[i] = fmaf(found.weight, found.a.at[i], result->values.at[i]);
        else
            result->values.at[i] += term;
    }
}

FUNCTION void fold_piece(const whole_step *job, fold_kind kind, bool wide) {
    task piece = task_of(job, false);
    if (piece.row < 0)
        return;
    columns own = columns_of(job, piece.quad, wide);
    int by_row = gvn_operand_of_row(kind.formula);
    quad of_row = quad_of(0.0F);
    if (by_row != GVN_ROLES)
        of_row =
            load_quad(by_row == GVN_A ? ROW(a, GVN_A, piece.row) : ROW(b, GVN_B, piece.row), own);
    folded result = start_fold(job, kind);
    EACH_POSITION(piece, operands, load_operands(job, kind, here, own, of_row),
                  take_operands(kind, found, here.edge, (int)here.position == piece.begin, &result))
    if (piece.slot < 0) {
        finish_fold(job, kind, piece.row, own, result);
        return;
    }
    store_whole_quad(partial_of(job, piece.slot, own.quad, 0), result.values);
    if (kind.arg)
        store_whole_quad(partial_of(job, piece.slot, own.quad, 1), result.edges);
}

FUNCTION fold_kind kind_of(const whole_step *job) {
    fold_kind kind = {job->arguments.settings.formula, job->arguments.settings.combination,
                      HAS(GVN_ARG), true};
    return kind;
}

FUNCTION void fold_split(const whole_step *job) {
    task split = task_of(job, true);
    if (split.row < 0)
        return;
    fold_kind kind = kind_of(job);
    folded result = start_fold(job, kind);
    for (int first = split.begin; first < split.end; first += 2 * BATCH) {
        folded parts[2 * BATCH];
        UNROLL
        for (int j = 0; j < 2 * BATCH; j++) {
            int slot = min(first + j, split.end - 1);
            parts[j].values = load_whole_quad(partial_of(job, slot, split.quad, 0));
            parts[j].edges =
                kind.arg ? load_whole_quad(partial_of(job, slot, split.quad, 1)) : result.edges;
        }
        UNROLL
        for (int j = 0; j < 2 * BATCH; j++)
            for (int i = 0; i < 4 && first + j < split.end; i++)
                combine(kind, &result, i, parts[j].values.at[i], parts[j].edges.at[i],
                        first + j == split.begin);
    }
    finish_fold(job, kind, split.row, columns_of(job, split.quad, job->arguments.wide), result);
}

FUNCTION void fold_adding(const whole_step *job, int formula, bool weighted, bool wide) {
    fold_kind kind = {formula, GVN_ADDING, false, weighted};
    fold_piece(job, kind, wide);
}

FUNCTION void fold_extreme(const whole_step *job) {
    fold_kind kind = kind_of(job);
    kind.formula = GVN_WEIGHTED;
    kind.combination = kind.combination == GVN_LEAST ? GVN_LEAST : GVN_GREATEST;
    fold_piece(job, kind, job->arguments.wide);
}

/* Common folds have kernels of their own, which need fewer registers and instructions. */
STEP_KERNEL(fold_plain_sums, fold_adding(&job, GVN_WEIGHTED, false, true))
STEP_KERNEL(fold_sums, fold_adding(&job, GVN_WEIGHTED, true, arguments.wide))
STEP_KERNEL(fold_extremes, fold_extreme(&job))
STEP_KERNEL(fold_ties, fold_adding(&job, GVN_IS_EXTREME, true, arguments.wide))
STEP_KERNEL(fold_through_extremes, fold_adding(&job, GVN_THROUGH_EXTREME, true, arguments.wide))
STEP_KERNEL(fold_others, fold_piece(&job, kind_of(&job), arguments.wide))
STEP_KERNEL(fold_splits, fold_split(&job))
