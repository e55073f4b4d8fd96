/*
 * The language of base kernels:
 *
 *   sum     = product {"+" product}
 *   product = power {"*" power}
 *   power   = primary ["^" number]
 *   primary = number | "(" sum ")" | function "(" arguments ")"
 *   number  = literal ["in" "[" literal "," literal "]"] | "fixed" "(" literal ")"
 */
#include "base/error.h"
#include "base/expression/expression.h"
#include "base/expression/scanner.h"

#include <math.h>

#define DEEPEST_NESTING 64
#define NONE (-1)

typedef struct parser {
    gvn_scanner scanner;
    gvn_expression *expression;
    const gvn_feature_name *features;
    int feature_count;
    int depth;
    gvn_sides sides; /* For the comparisons that are parsed next. */
    int loop;        /* The instruction that opened the convolution around the cursor. */
} parser;

static int parse_sum(parser *self);

/* After an error it gives instruction 0, which is safe to index and never evaluated. */
static int emit(parser *self, gvn_instruction instruction) {
    gvn_expression *expression = self->expression;
    if (expression->instruction_count == GVN_MOST_OPERATIONS)
        gvn_scanner_fail(&self->scanner, self->scanner.cursor,
                         "the expression has more than %d operations", GVN_MOST_OPERATIONS);
    if (self->scanner.status != GVN_OK)
        return 0;
    instruction.sides = self->sides;
    expression->instructions[expression->instruction_count] = instruction;
    return expression->instruction_count++;
}

static int emit_constant(parser *self, double value) {
    return emit(self, (gvn_instruction){GVN_CONSTANT, NONE, NONE, .uniform = true, .value = value});
}

static int emit_arithmetic(parser *self, gvn_opcode code, int a, int b) {
    const gvn_instruction *earlier = self->expression->instructions;
    bool uniform = earlier[a].uniform && (b == NONE || earlier[b].uniform);
    return emit(self, (gvn_instruction){code, a, b, .uniform = uniform});
}

static int emit_comparison(parser *self, int input, int operand) {
    gvn_opcode code = self->expression->inputs[input].use;
    return emit(self, (gvn_instruction){code, operand, NONE, .index = input});
}

/* Numbers */

static double parse_literal(parser *self) {
    double value = 1;
    if (!gvn_scanner_number(&self->scanner, &value))
        gvn_scanner_unexpected(&self->scanner, "a number");
    return value;
}

static gvn_parameter parse_parameter(parser *self) {
    gvn_scanner *scanner = &self->scanner;
    if (gvn_scanner_accept(scanner, "fixed")) {
        gvn_scanner_expect(scanner, "(");
        double value = parse_literal(self);
        gvn_scanner_expect(scanner, ")");
        return (gvn_parameter){value, value, value};
    }
    const char *place = gvn_scanner_peek(scanner);
    gvn_parameter parameter = {parse_literal(self), -INFINITY, INFINITY};
    if (gvn_scanner_accept(scanner, "in")) {
        gvn_scanner_expect(scanner, "[");
        parameter.lowest = parse_literal(self);
        gvn_scanner_expect(scanner, ",");
        parameter.highest = parse_literal(self);
        gvn_scanner_expect(scanner, "]");
    }
    if (parameter.value < parameter.lowest || parameter.value > parameter.highest)
        gvn_scanner_fail(scanner, place, "this number is outside its bounds");
    return parameter;
}

static int parse_number(parser *self) {
    gvn_expression *expression = self->expression;
    gvn_parameter parameter = parse_parameter(self);
    int number =
        emit(self, (gvn_instruction){GVN_PARAMETER, NONE, NONE, expression->parameter_count,
                                     .uniform = true, .value = parameter.value});
    if (self->scanner.status == GVN_OK)
        expression->parameters[expression->parameter_count++] = parameter;
    return number;
}

static int parse_positive(parser *self, const char *meaning) {
    const char *place = gvn_scanner_peek(&self->scanner);
    int number = parse_number(self);
    if (self->expression->instructions[number].value <= 0)
        gvn_scanner_fail(&self->scanner, place, "%s must be positive", meaning);
    return number;
}

/* Features */

static int find_feature(parser *self, gvn_name name) {
    gvn_text known = {0};
    int found = NONE;
    for (int feature = 0; feature < self->feature_count; feature++) {
        gvn_text_append(&known, "%s%s", feature ? ", " : "", self->features[feature].name);
        if (gvn_name_is(name, self->features[feature].name))
            found = feature;
    }
    if (found == NONE)
        gvn_scanner_fail(&self->scanner, name.start, "unknown feature '%.*s' (there are: %s)",
                         GVN_MIN(name.length, 200), name.start,
                         known.characters ? known.characters : "none");
    gvn_text_release(&known);
    return found;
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
    gvn_instruction *loop = &self->expression->instructions[self->loop];
    if (loop->index != NONE && inputs[loop->index].feature != inputs[input].feature)
        gvn_scanner_fail(&self->scanner, name.start, "a convolution can run over only one list");
    loop->index = input;
}

static int parse_input(parser *self, gvn_opcode use) {
    gvn_name name;
    if (!gvn_scanner_name(&self->scanner, &name)) {
        gvn_scanner_unexpected(&self->scanner, "the name of a feature");
        return 0;
    }
    int feature = find_feature(self, name);
    if (feature == NONE)
        return 0;
    bool list = self->features[feature].list;
    if (list && self->loop == NONE && use != GVN_DELTA)
        gvn_scanner_fail(&self->scanner, name.start,
                         "this feature is a list: compare it inside convolution(...)");
    bool elementwise = list && self->loop != NONE;
    int input =
        intern_input(self, (gvn_input){feature, use, elementwise, .finest_scale = INFINITY});
    if (elementwise)
        bind_loop(self, input, name);
    return input;
}

/* Functions */

static int parse_delta(parser *self) {
    int input = parse_input(self, GVN_DELTA);
    gvn_scanner_expect(&self->scanner, ",");
    return emit_comparison(self, input, parse_number(self));
}

static int parse_dot(parser *self) {
    return emit_comparison(self, parse_input(self, GVN_DOT), NONE);
}

/* Reads "f, l", and gives D^2 and, in `rate`, 1 / (2 l^2). */
static int parse_distance(parser *self, int *rate) {
    int input = parse_input(self, GVN_DISTANCE);
    gvn_scanner_expect(&self->scanner, ",");
    int scale = parse_positive(self, "a length scale");
    double *finest = &self->expression->inputs[input].finest_scale;
    *finest = fmin(*finest, self->expression->instructions[scale].value);
    int half = emit_constant(self, 0.5);
    int square = emit_arithmetic(self, GVN_MULTIPLY, scale, scale);
    *rate = emit_arithmetic(self, GVN_DIVIDE, half, square);
    return emit_comparison(self, input, NONE);
}

static int parse_square_exponential(parser *self) {
    int rate;
    int distance = parse_distance(self, &rate);
    return emit_arithmetic(self, GVN_DECAY, distance, rate);
}

/* As exp(-a log1p(D^2 / (2 a l^2))), which keeps its digits when a is large. */
static int parse_rational_quadratic(parser *self) {
    int rate;
    int distance = parse_distance(self, &rate);
    gvn_scanner_expect(&self->scanner, ",");
    int shape = parse_positive(self, "the shape");
    int factor = emit_arithmetic(self, GVN_DIVIDE, rate, shape);
    int scaled = emit_arithmetic(self, GVN_MULTIPLY, distance, factor);
    return emit_arithmetic(self, GVN_DECAY, emit_arithmetic(self, GVN_LOG1P, scaled, NONE), shape);
}

static int parse_convolution(parser *self) {
    const char *place = gvn_scanner_peek(&self->scanner);
    if (self->loop != NONE)
        gvn_scanner_fail(&self->scanner, place, "a convolution cannot hold another");
    gvn_sides outside = self->sides;
    self->sides.counters[0] = GVN_LEFT;
    self->sides.counters[1] = GVN_RIGHT;
    int loop = self->loop = emit(self, (gvn_instruction){GVN_LOOP, NONE, NONE, .index = NONE});
    int body = parse_sum(self);
    int input = self->expression->instructions[loop].index;
    if (input == NONE)
        gvn_scanner_fail(&self->scanner, place, "a convolution needs a feature that is a list");
    int mean = emit(self, (gvn_instruction){GVN_MEAN, body, loop, .index = input});
    self->loop = NONE;
    self->sides = outside;
    return mean;
}

/* k(x, y) / sqrt(k(x, x) k(y, y)): the argument is read three times, with the same parameters. */
static int parse_normalized(parser *self) {
    const char *argument = self->scanner.cursor;
    int parameter_count = self->expression->parameter_count;
    gvn_sides both = self->sides;
    int result = parse_sum(self);
    for (int side = 0; side < 2 && self->scanner.status == GVN_OK; side++) {
        self->scanner.cursor = argument;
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
    {"constant", parse_number},
    {"delta", parse_delta},
    {"square_exponential", parse_square_exponential},
    {"rational_quadratic", parse_rational_quadratic},
    {"dot", parse_dot},
    {"convolution", parse_convolution},
    {"normalized", parse_normalized},
    {"", parse_sum}, /* Plain parentheses. */
};

/* Operators */

static int parse_primary(parser *self) {
    gvn_scanner *scanner = &self->scanner;
    gvn_scanner ahead = *scanner;
    double literal;
    if (gvn_scanner_accept(&ahead, "fixed") || gvn_scanner_number(&ahead, &literal))
        return parse_number(self);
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

static int parse_power(parser *self) {
    int base = parse_primary(self);
    if (!gvn_scanner_accept(&self->scanner, "^") && !gvn_scanner_accept(&self->scanner, "**"))
        return base;
    return emit_arithmetic(self, GVN_POWER, base, parse_positive(self, "an exponent"));
}

static int parse_product(parser *self) {
    int product = parse_power(self);
    while (gvn_scanner_accept(&self->scanner, "*"))
        product = emit_arithmetic(self, GVN_MULTIPLY, product, parse_power(self));
    return product;
}

static int parse_sum(parser *self) {
    if (++self->depth > DEEPEST_NESTING)
        gvn_scanner_fail(&self->scanner, self->scanner.cursor,
                         "the expression is nested more than %d deep", DEEPEST_NESTING);
    int sum = parse_product(self);
    while (gvn_scanner_accept(&self->scanner, "+"))
        sum = emit_arithmetic(self, GVN_ADD, sum, parse_product(self));
    self->depth--;
    return sum;
}

gvn_status gvn_expression_parse(const char *text, const gvn_feature_name *features,
                                int feature_count, gvn_arena *arena, gvn_expression *expression,
                                gvn_error *error) {
    /* Every parameter and input brings an instruction, but the one that meets the limit. */
    *expression = (gvn_expression){0};
    if (!GVN_NEW(arena, expression->instructions, GVN_MOST_OPERATIONS) ||
        !GVN_NEW(arena, expression->parameters, GVN_MOST_OPERATIONS) ||
        !GVN_NEW(arena, expression->inputs, GVN_MOST_OPERATIONS + 1))
        return GVN_OUT_OF_MEMORY(error);
    parser self = {.scanner = {text, text + strlen(text), text, GVN_OK, error},
                   .expression = expression,
                   .features = features,
                   .feature_count = feature_count,
                   .sides = {{GVN_LEFT, GVN_RIGHT}, {GVN_LEFT, GVN_RIGHT}},
                   .loop = NONE};
    parse_sum(&self);
    if (gvn_scanner_peek(&self.scanner) != self.scanner.end)
        gvn_scanner_unexpected(&self.scanner, "'+', '*', '^' or the end");
    if (self.scanner.status == GVN_OK)
        gvn_expression_fold(expression);
    return self.scanner.status;
}
