/*
 * The language of base kernels, below the operators of operators.c:
 *
 *   primary  = number | "(" sum ")" | function "(" arguments ")"
 *   exponent = number
 *   number   = literal ["in" "[" literal "," literal "]"] | "fixed" "(" literal ")"
 */
#include "base/error.h"
#include "base/expression/operators.h"

#include <math.h>

#define NONE (-1)

typedef struct parser {
    gvn_parser common;
    gvn_expression *expression;
    gvn_arena *arena;
    const gvn_feature_name *features;
    int feature_count;
    gvn_sides sides; /* For the comparisons that are parsed next. */
    int loop;        /* The instruction that opened the convolution around the cursor. */
} parser;

static int parse_sum(parser *self) {
    return gvn_parse_sum(&self->common);
}

static gvn_instruction *instruction_at(parser *self, int position) {
    return &self->common.builder.instructions[position];
}

static int emit(parser *self, gvn_instruction instruction) {
    instruction.sides = self->sides;
    return gvn_emit(&self->common.builder, instruction);
}

static int emit_arithmetic(parser *self, gvn_opcode code, int a, int b) {
    return gvn_apply(&self->common.builder, code, a, b);
}

static int emit_comparison(parser *self, int input, int operand) {
    gvn_opcode code = self->expression->inputs[input].use;
    return emit(self, (gvn_instruction){code, operand, NONE, .index = input});
}

/* Numbers */

static double parse_literal(parser *self) {
    double value = 1;
    if (!gvn_scanner_number(&self->common.scanner, &value))
        gvn_scanner_unexpected(&self->common.scanner, "a number");
    return value;
}

static gvn_expression_parameter parse_digits(parser *self) {
    gvn_scanner *scanner = &self->common.scanner;
    const char *place = gvn_scanner_peek(scanner);
    double value = parse_literal(self);
    return (gvn_expression_parameter){value, -INFINITY, INFINITY,
                                      .text_begin = (int)(place - scanner->text),
                                      .text_end = (int)(scanner->cursor - scanner->text)};
}

static gvn_expression_parameter parse_parameter(parser *self) {
    gvn_scanner *scanner = &self->common.scanner;
    if (gvn_scanner_accept(scanner, "fixed")) {
        gvn_scanner_expect(scanner, "(");
        gvn_expression_parameter parameter = parse_digits(self);
        parameter.lowest = parameter.highest = parameter.value;
        gvn_scanner_expect(scanner, ")");
        return parameter;
    }
    gvn_expression_parameter parameter = parse_digits(self);
    if (gvn_scanner_accept(scanner, "in")) {
        gvn_scanner_expect(scanner, "[");
        parameter.lowest = parse_literal(self);
        gvn_scanner_expect(scanner, ",");
        parameter.highest = parse_literal(self);
        gvn_scanner_expect(scanner, "]");
    }
    if (parameter.value < parameter.lowest || parameter.value > parameter.highest)
        gvn_scanner_fail(scanner, scanner->text + parameter.text_begin,
                         "this number is outside its bounds");
    return parameter;
}

/* What a number stands for. */
typedef struct role {
    const char *function;
    int input; /* That the function compares, or NONE. */
    const char *letter;
    const char *positive; /* Its description, if it must be positive. */
} role;

static const char *name_parameter(parser *self, role of) {
    const gvn_expression *expression = self->expression;
    gvn_text text = {0};
    if (of.input == NONE)
        gvn_text_append(&text, "%s.%s", of.function, of.letter);
    else
        gvn_text_append(&text, "%s(%s).%s", of.function,
                        self->features[expression->inputs[of.input].feature].name, of.letter);
    int number = 1;
    for (int index = 0; index < expression->parameter_count && !text.failed; index++)
        number += strncmp(expression->parameters[index].name, text.characters, text.length) == 0;
    if (number > 1)
        gvn_text_append(&text, "#%d", number);
    char *name = text.failed ? NULL : gvn_arena_allocate(self->arena, text.length + 1, 1);
    if (name)
        memcpy(name, text.characters, text.length);
    else
        self->common.scanner.status = GVN_OUT_OF_MEMORY(self->common.scanner.error);
    gvn_text_release(&text);
    return name;
}

static int parse_number(parser *self, role of) {
    const char *place = gvn_scanner_peek(&self->common.scanner);
    gvn_expression_parameter parameter = parse_parameter(self);
    parameter.positive = of.positive != NULL;
    if (parameter.positive && parameter.value <= 0)
        gvn_scanner_fail(&self->common.scanner, place, "%s must be positive", of.positive);
    if (self->common.scanner.status == GVN_OK)
        parameter.name = name_parameter(self, of);
    return gvn_parser_number(&self->common, self->expression, parameter);
}

/* Features */

static int find_feature(parser *self, gvn_name name) {
    for (int feature = 0; feature < self->feature_count; feature++)
        if (gvn_name_is(name, self->features[feature].name))
            return feature;
    gvn_text known = {0};
    for (int feature = 0; feature < self->feature_count; feature++)
        gvn_text_append(&known, "%s%s", feature ? ", " : "", self->features[feature].name);
    gvn_scanner_fail(&self->common.scanner, name.start, "unknown feature '%.*s' (there are: %s)",
                     GVN_MIN(name.length, 200), name.start,
                     known.characters ? known.characters : "none");
    gvn_text_release(&known);
    return NONE;
}

static int intern_input(parser *self, gvn_input wanted) {
    gvn_expression *expression = self->expression;
    for (int index = 0; index < expression->input_count; index++) {
        const gvn_input *input = &expression->inputs[index];
        if (input->feature == wanted.feature && input->use == wanted.use &&
            input->elementwise == wanted.elementwise)
            return index;
    }
    expression->inputs[expression->input_count] = wanted;
    return expression->input_count++;
}

/* Makes the convolution around the cursor run over this input's list. */
static void bind_loop(parser *self, int input, gvn_name name) {
    const gvn_input *inputs = self->expression->inputs;
    gvn_instruction *loop = instruction_at(self, self->loop);
    if (loop->index != NONE && inputs[loop->index].feature != inputs[input].feature)
        gvn_scanner_fail(&self->common.scanner, name.start,
                         "a convolution can run over only one list");
    loop->index = input;
}

static int parse_input(parser *self, gvn_opcode use) {
    gvn_name name;
    if (!gvn_scanner_name(&self->common.scanner, &name)) {
        gvn_scanner_unexpected(&self->common.scanner, "the name of a feature");
        return 0;
    }
    int feature = find_feature(self, name);
    if (feature == NONE)
        return 0;
    bool list = self->features[feature].list;
    if (list && self->loop == NONE && use != GVN_DELTA)
        gvn_scanner_fail(&self->common.scanner, name.start,
                         "this feature is a list: compare it inside convolution(...)");
    bool elementwise = list && self->loop != NONE;
    int input =
        intern_input(self, (gvn_input){feature, use, elementwise, .finest_scale = INFINITY});
    if (elementwise)
        bind_loop(self, input, name);
    return input;
}

/* Functions */

static int parse_constant(parser *self) {
    return parse_number(self, (role){"constant", NONE, "c", NULL});
}

static int parse_delta(parser *self) {
    int input = parse_input(self, GVN_DELTA);
    gvn_scanner_expect(&self->common.scanner, ",");
    return emit_comparison(self, input, parse_number(self, (role){"delta", input, "h", NULL}));
}

static int parse_dot(parser *self) {
    return emit_comparison(self, parse_input(self, GVN_DOT), NONE);
}

/* Reads "f, l", and gives D^2 and, in `rate`, 1 / (2 l^2). */
static int parse_distance(parser *self, const char *function, int *rate) {
    int input = parse_input(self, GVN_DISTANCE);
    gvn_scanner_expect(&self->common.scanner, ",");
    int scale = parse_number(self, (role){function, input, "l", "a length scale"});
    double *finest = &self->expression->inputs[input].finest_scale;
    *finest = fmin(*finest, instruction_at(self, scale)->value);
    int half = gvn_constant(&self->common.builder, 0.5);
    int square = emit_arithmetic(self, GVN_MULTIPLY, scale, scale);
    *rate = emit_arithmetic(self, GVN_DIVIDE, half, square);
    return emit_comparison(self, input, NONE);
}

static int parse_square_exponential(parser *self) {
    int rate;
    int distance = parse_distance(self, "square_exponential", &rate);
    return emit_arithmetic(self, GVN_DECAY, distance, rate);
}

/* As exp(-a log1p(D^2 / (2 a l^2))), which keeps its digits when a is large. */
static int parse_rational_quadratic(parser *self) {
    int rate;
    int distance = parse_distance(self, "rational_quadratic", &rate);
    gvn_scanner_expect(&self->common.scanner, ",");
    int input = instruction_at(self, distance)->index;
    int shape = parse_number(self, (role){"rational_quadratic", input, "a", "the shape"});
    int factor = emit_arithmetic(self, GVN_DIVIDE, rate, shape);
    int scaled = emit_arithmetic(self, GVN_MULTIPLY, distance, factor);
    return emit_arithmetic(self, GVN_DECAY, emit_arithmetic(self, GVN_LOG1P, scaled, NONE), shape);
}

static int parse_convolution(parser *self) {
    const char *place = gvn_scanner_peek(&self->common.scanner);
    if (self->loop != NONE)
        gvn_scanner_fail(&self->common.scanner, place, "a convolution cannot hold another");
    gvn_sides outside = self->sides;
    self->sides.counters[0] = GVN_LEFT;
    self->sides.counters[1] = GVN_RIGHT;
    int loop = self->loop = emit(self, (gvn_instruction){GVN_LOOP, NONE, NONE, .index = NONE});
    int body = parse_sum(self);
    int input = instruction_at(self, loop)->index;
    if (input == NONE)
        gvn_scanner_fail(&self->common.scanner, place,
                         "a convolution needs a feature that is a list");
    int mean = emit(self, (gvn_instruction){GVN_MEAN, body, loop, .index = input, .value = 1});
    self->loop = NONE;
    self->sides = outside;
    return mean;
}

/* k(x, y) / sqrt(k(x, x) k(y, y)): the argument is read three times, with the same parameters. */
static int parse_normalized(parser *self) {
    const char *argument = self->common.scanner.cursor;
    int parameter_count = self->expression->parameter_count;
    gvn_sides both = self->sides;
    int result = parse_sum(self);
    for (int side = 0; side < 2 && self->common.scanner.status == GVN_OK; side++) {
        self->common.scanner.cursor = argument;
        self->expression->parameter_count = parameter_count;
        self->sides = (gvn_sides){{both.items[side], both.items[side]},
                                  {both.counters[side], both.counters[side]}};
        int factor = emit_arithmetic(self, GVN_INVERSE_ROOT, parse_sum(self), NONE);
        result = emit_arithmetic(self, GVN_MULTIPLY, result, factor);
    }
    self->sides = both;
    return result;
}

static const struct {
    const char *name;
    int (*parse_arguments)(parser *self);
} functions[] = {
    {"constant", parse_constant},
    {"delta", parse_delta},
    {"square_exponential", parse_square_exponential},
    {"rational_quadratic", parse_rational_quadratic},
    {"dot", parse_dot},
    {"convolution", parse_convolution},
    {"normalized", parse_normalized},
    {"", parse_sum}, /* Plain parentheses. */
};

static int parse_primary(gvn_parser *common) {
    parser *self = (parser *)common;
    gvn_scanner *scanner = &self->common.scanner;
    gvn_scanner ahead = *scanner;
    double literal;
    if (gvn_scanner_accept(&ahead, "fixed") || gvn_scanner_number(&ahead, &literal))
        return parse_constant(self);
    gvn_name name = {gvn_scanner_peek(scanner), 0};
    if (*name.start != '(' && !gvn_scanner_name(scanner, &name))
        gvn_scanner_unexpected(scanner, "a base kernel");
    for (size_t index = 0; index < GVN_COUNT_OF(functions); index++) {
        if (!gvn_name_is(name, functions[index].name))
            continue;
        gvn_scanner_expect(scanner, "(");
        int result = scanner->status == GVN_OK ? functions[index].parse_arguments(self) : 0;
        gvn_scanner_expect(scanner, ")");
        return result;
    }
    gvn_scanner_fail(scanner, name.start,
                     "unknown base kernel '%.*s' (there are: constant, delta, square_exponential, "
                     "rational_quadratic, dot, convolution, normalized)",
                     GVN_MIN(name.length, 200), name.start);
    return 0;
}

static int parse_exponent(gvn_parser *common) {
    return parse_number((parser *)common, (role){"power", NONE, "n", "an exponent"});
}

gvn_status gvn_expression_parse(const char *text, const gvn_feature_name *features,
                                int feature_count, gvn_arena *arena, gvn_expression *expression,
                                gvn_error *error) {
    static const gvn_language language = {parse_primary, parse_exponent, false};
    parser self = {.expression = expression,
                   .arena = arena,
                   .features = features,
                   .feature_count = feature_count,
                   .sides = {{GVN_LEFT, GVN_RIGHT}, {GVN_LEFT, GVN_RIGHT}},
                   .loop = NONE};
    *expression = (gvn_expression){0};
    if (!GVN_NEW(arena, expression->inputs, gvn_most_operands(text)))
        return GVN_OUT_OF_MEMORY(error);
    return gvn_parse(&self.common, &language, text, arena, expression, error);
}
