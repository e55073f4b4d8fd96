/*
 * The language of messages, below the operators of operators.c:
 *
 *   primary  = number | name | "(" sum ")" | function "(" sum {"," sum} ")"
 *   exponent = factor
 */
#include "base/expression/message.h"

#include "base/expression/operators.h"

#include <math.h>

#define MOST_ARGUMENTS 2

typedef struct parser {
    gvn_parser common;
    gvn_expression *expression;
    gvn_name_resolver *resolve;
    void *state;
} parser;

/* Functions that are made of several operations */

static int relu(gvn_builder *builder, int a, int b) {
    return gvn_apply(builder, GVN_GATE, a, a);
}

static int leaky_relu(gvn_builder *builder, int a, int slope) {
    if (slope < 0)
        slope = gvn_constant(builder, 0.01);
    return gvn_apply(builder, GVN_MULTIPLY, a, gvn_apply(builder, GVN_SLOPE, a, slope));
}

static int elu(gvn_builder *builder, int a, int b) {
    int above = gvn_apply(builder, GVN_SLOPE, a, GVN_ZERO);
    int below_zero =
        gvn_apply(builder, GVN_SCALE, gvn_apply(builder, GVN_SUBTRACT, GVN_ONE, above), a);
    int curve =
        gvn_apply(builder, GVN_SUBTRACT, gvn_apply(builder, GVN_EXP, below_zero, -1), GVN_ONE);
    return gvn_apply(builder, GVN_ADD, relu(builder, a, b), curve);
}

static int silu(gvn_builder *builder, int a, int b) {
    return gvn_apply(builder, GVN_MULTIPLY, a, gvn_apply(builder, GVN_SIGMOID, a, b));
}

static int gelu(gvn_builder *builder, int a, int b) {
    int scaled = gvn_apply(builder, GVN_MULTIPLY, a, gvn_constant(builder, M_SQRT1_2));
    int twice = gvn_apply(builder, GVN_ADD, GVN_ONE, gvn_apply(builder, GVN_ERF, scaled, b));
    int chance = gvn_apply(builder, GVN_MULTIPLY, twice, gvn_constant(builder, 0.5));
    return gvn_apply(builder, GVN_MULTIPLY, a, chance);
}

typedef struct function {
    const char *name;
    int fewest, most; /* Arguments. */
    gvn_opcode code;
    int (*compose)(gvn_builder *builder, int a, int b); /* In place of `code`. */
} function;

static const function functions[] = {
    {"abs", 1, 1, .code = GVN_ABSOLUTE}, {"elu", 1, 1, .compose = elu},
    {"erf", 1, 1, .code = GVN_ERF},      {"exp", 1, 1, .code = GVN_EXP},
    {"gelu", 1, 1, .compose = gelu},     {"leaky_relu", 1, 2, .compose = leaky_relu},
    {"log", 1, 1, .code = GVN_LOG},      {"max", 2, 2, .code = GVN_MAXIMUM},
    {"min", 2, 2, .code = GVN_MINIMUM},  {"pow", 2, 2, .code = GVN_POWER},
    {"relu", 1, 1, .compose = relu},     {"sigmoid", 1, 1, .code = GVN_SIGMOID},
    {"silu", 1, 1, .compose = silu},     {"softplus", 1, 1, .code = GVN_SOFTPLUS},
    {"sqrt", 1, 1, .code = GVN_ROOT},    {"tanh", 1, 1, .code = GVN_TANH},
};

static const function *find_function(gvn_scanner *scanner, gvn_name name) {
    for (size_t index = 0; index < GVN_COUNT_OF(functions); index++)
        if (gvn_name_is(name, functions[index].name))
            return &functions[index];
    gvn_text known = {0};
    for (size_t index = 0; index < GVN_COUNT_OF(functions); index++)
        gvn_text_append(&known, "%s%s", index ? ", " : "", functions[index].name);
    gvn_scanner_fail(scanner, name.start, "unknown function '%.*s' (there are: %s)",
                     GVN_MIN(name.length, 200), name.start, known.failed ? "" : known.characters);
    gvn_text_release(&known);
    return NULL;
}

static int parse_call(gvn_parser *common, gvn_name name) {
    gvn_scanner *scanner = &common->scanner;
    const function *called = find_function(scanner, name);
    if (!called)
        return GVN_ZERO;
    int arguments[MOST_ARGUMENTS] = {-1, -1}, count = 0;
    do
        arguments[count++ % MOST_ARGUMENTS] = gvn_parse_sum(common);
    while (gvn_scanner_accept(scanner, ","));
    gvn_scanner_expect(scanner, ")");
    if (count < called->fewest || count > called->most)
        gvn_scanner_fail(scanner, name.start, "%s takes %s, not %d", called->name,
                         called->most == 1     ? "1 argument"
                         : called->fewest == 2 ? "2 arguments"
                                               : "1 or 2 arguments",
                         count);
    if (called->compose)
        return called->compose(&common->builder, arguments[0], arguments[1]);
    return gvn_apply(&common->builder, called->code, arguments[0], arguments[1]);
}

static int parse_primary(gvn_parser *common) {
    parser *self = (parser *)common;
    gvn_scanner *scanner = &common->scanner;
    double value;
    gvn_name name;
    if (gvn_scanner_number(scanner, &value))
        return gvn_parser_number(common, self->expression,
                                 (gvn_expression_parameter){.value = value});
    if (gvn_scanner_accept(scanner, "(")) {
        int inside = gvn_parse_sum(common);
        gvn_scanner_expect(scanner, ")");
        return inside;
    }
    if (!gvn_scanner_name(scanner, &name)) {
        gvn_scanner_unexpected(scanner, "a name, a number or '('");
        return GVN_ZERO;
    }
    if (gvn_scanner_accept(scanner, "("))
        return parse_call(common, name);
    return gvn_element(&common->builder, self->resolve(self->state, scanner, name));
}

gvn_status gvn_message_parse(const char *text, gvn_name_resolver *resolve, void *state,
                             gvn_arena *arena, gvn_expression *expression, gvn_error *error) {
    static const gvn_language language = {parse_primary, gvn_parse_factor, true};
    parser self = {.expression = expression, .resolve = resolve, .state = state};
    *expression = (gvn_expression){.unfused = true};
    return gvn_parse(&self.common, &language, text, arena, expression, error);
}
