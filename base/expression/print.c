/* An expression as kernel source. Only numbers of our own are printed, never a user's text. */
#include "base/expression/expression.h"

typedef struct printer {
    const gvn_expression *expression;
    gvn_text *source;
} printer;

static const char *item_name(gvn_side side) {
    return side == GVN_LEFT ? "left" : "right";
}

static void print_operand(const printer *self, int position) {
    bool uniform = self->expression->instructions[position].uniform;
    gvn_text_append(self->source, uniform ? "constants[%d]" : "value%d", position);
}

/* Prints `pattern` with A and B replaced by the two operands. */
static void print_formula(const printer *self, const gvn_instruction *instruction,
                          const char *pattern) {
    for (; *pattern; pattern++)
        if (*pattern == 'A' || *pattern == 'B')
            print_operand(self, *pattern == 'A' ? instruction->a : instruction->b);
        else
            gvn_text_append(self->source, "%c", *pattern);
}

/* The word of a comparison's first or second value that lies `shift` beyond the counter `word`. */
static void print_word(const printer *self, const gvn_instruction *instruction, int operand,
                       int shift) {
    const gvn_input *input = &self->expression->inputs[instruction->index];
    gvn_text_append(self->source, "%s[%d + word", item_name(instruction->sides.items[operand]),
                    input->offset + input->elementwise + shift);
    if (input->elementwise)
        gvn_text_append(self->source, " + %d * element%d", input->width,
                        (int)instruction->sides.counters[operand]);
    gvn_text_append(self->source, "]");
}

static void print_floats(const printer *self, const gvn_instruction *instruction, const char *sign,
                         int shift) {
    gvn_text_append(self->source, "(bits_to_float(");
    print_word(self, instruction, 0, shift);
    gvn_text_append(self->source, ") %s bits_to_float(", sign);
    print_word(self, instruction, 1, shift);
    gvn_text_append(self->source, "))");
}

static void print_comparison(const printer *self, const gvn_instruction *instruction,
                             int position) {
    const gvn_input *input = &self->expression->inputs[instruction->index];
    const int width = input->width >> input->split;
    gvn_text *source = self->source;
    /* Adding to -0 is no operation at all, unlike adding to 0. */
    gvn_text_append(source, "float value%d = %s; for (int word = 0; word < %d; word++) { ",
                    position, instruction->code == GVN_DELTA ? "1.0f" : "-0.0f", width);
    if (instruction->code == GVN_DELTA) {
        gvn_text_append(source, "value%d = ", position);
        print_word(self, instruction, 0, 0);
        gvn_text_append(source, " == ");
        print_word(self, instruction, 1, 0);
        gvn_text_append(source, " ? value%d : ", position);
        print_operand(self, instruction->a);
    } else if (instruction->code == GVN_DOT) {
        gvn_text_append(source, "value%d += ", position);
        print_floats(self, instruction, "*", 0);
    } else {
        gvn_text_append(source, "float gap = ");
        print_floats(self, instruction, "-", 0);
        if (input->split) {
            gvn_text_append(source, " + ");
            print_floats(self, instruction, "-", width);
        }
        gvn_text_append(source, "; value%d += gap * gap", position);
    }
    gvn_text_append(source, "; } ");
}

static void print_loop(const printer *self, const gvn_instruction *loop, int position) {
    int offset = self->expression->inputs[loop->index].offset;
    gvn_text_append(self->source,
                    "int first%d = (int)%s[%d], second%d = (int)%s[%d]; float sum%d = 0.0f; ",
                    position, item_name(loop->sides.items[0]), offset, position,
                    item_name(loop->sides.items[1]), offset, position);
    gvn_text_append(self->source,
                    "for (int element0 = 0; element0 < first%d; element0++) "
                    "for (int element1 = 0; element1 < second%d; element1++) { ",
                    position, position);
}

static void print_mean(const printer *self, const gvn_instruction *mean, int position) {
    int loop = mean->b;
    gvn_text_append(self->source, "sum%d += ", loop);
    print_operand(self, mean->a);
    gvn_text_append(self->source,
                    "; } float value%d = first%d + second%d == 0 ? 1.0f "
                    ": sum%d / fmaxf((float)first%d * (float)second%d, 1.0f); ",
                    position, loop, loop, loop, loop, loop);
}

void gvn_expression_print(const gvn_expression *expression, gvn_text *source) {
    static const char *const formulas[] = {
        [GVN_ADD] = "A + B",        [GVN_MULTIPLY] = "A * B",
        [GVN_POWER] = "powf(A, B)", [GVN_DECAY] = "fast_exp2f(A * (B * -1.44269504f))",
        [GVN_LOG1P] = "log1pf(A)",  [GVN_INVERSE_ROOT] = "A == 0.0f ? 0.0f : 1.0f / sqrtf(A)",
    };
    const printer self = {expression, source};
    for (int position = 0; position < expression->instruction_count; position++) {
        const gvn_instruction *instruction = &expression->instructions[position];
        if (instruction->uniform)
            continue;
        if (instruction->code == GVN_LOOP) {
            print_loop(&self, instruction, position);
        } else if (instruction->code == GVN_MEAN) {
            print_mean(&self, instruction, position);
        } else if (instruction->code >= GVN_DELTA) {
            print_comparison(&self, instruction, position);
        } else {
            gvn_text_append(source, "float value%d = ", position);
            print_formula(&self, instruction, formulas[instruction->code]);
            gvn_text_append(source, "; ");
        }
    }
    gvn_text_append(source, "return ");
    print_operand(&self, expression->instruction_count - 1);
    gvn_text_append(source, ";");
}
