/* The targets for base kernels and messages. */
#include "base/expression/message.h"
#include "tests/fuzz/fuzz.h"

enum {
    MOST_DERIVATIVES = 4
};

static void check_and_print(gvn_expression *expression) {
    const int count = expression->instruction_count;
    for (int position = 0; position < count; position++) {
        const gvn_instruction *each = &expression->instructions[position];
        REQUIRE(each->a >= -1 && each->a < position && each->b >= -1 && each->b < position);
        REQUIRE(each->code != GVN_PARAMETER || each->index < expression->parameter_count);
    }
    for (int output = 0; output < expression->output_count; output++)
        REQUIRE(expression->outputs[output] >= 0 && expression->outputs[output] < count);
    gvn_expression_fold(expression);
    gvn_expression_constants(expression, fuzz_allocate((size_t)count, sizeof(float)));
    gvn_text source = {0};
    gvn_expression_print(expression, &source);
    REQUIRE(source.length > 0);
    gvn_text_release(&source);
}

static void use(gvn_expression *expression, gvn_opcode kind, int count) {
    static const int indices[MOST_DERIVATIVES] = {0, 1, 2, 3};
    gvn_expression derived;
    REQUIRE(expression->output_count == 1);
    check_and_print(expression);
    REQUIRE_OK(gvn_expression_derive(expression, kind, indices, GVN_MIN(count, MOST_DERIVATIVES),
                                     &fuzz_arena, &derived, &fuzz_error));
    check_and_print(&derived);
}

gvn_status fuzz_base_kernel(fuzz_input input, const char *file) {
    static const gvn_feature_name features[] = {
        {"a", false}, {"b", false}, {"bond order", false}, {"l", true}, {"m", true}};
    const char *text = fuzz_take_text(&input);
    gvn_expression expression;
    gvn_status status = gvn_expression_parse(text ? text : "", features, GVN_COUNT_OF(features),
                                             &fuzz_arena, &expression, &fuzz_error);
    if (status != GVN_OK)
        return status;
    expression.item_words = 1;
    for (int index = 0; index < expression.input_count; index++)
        expression.inputs[index].width = 1 + fuzz_take_choice(&input, 3);
    REQUIRE(gvn_expression_envelope(&expression).rate >= 0);
    use(&expression, GVN_PARAMETER, expression.parameter_count);
    return GVN_OK;
}

static int resolve(void *state, gvn_scanner *scanner, gvn_name name) {
    return name.length % MOST_DERIVATIVES;
}

gvn_status fuzz_message(fuzz_input input, const char *file) {
    const char *text = fuzz_take_text(&input);
    gvn_expression expression;
    gvn_status status =
        gvn_message_parse(text ? text : "", resolve, NULL, &fuzz_arena, &expression, &fuzz_error);
    if (status == GVN_OK)
        use(&expression, GVN_ARRAY, MOST_DERIVATIVES);
    return status;
}
