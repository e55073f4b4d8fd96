/*
 * The operators of every language, of which "-" and "/" are optional:
 *
 *   sum     = product {("+" | "-") product}
 *   product = factor {("*" | "/") factor}
 *   factor  = ("+" | "-") factor | primary [("^" | "**") exponent]
 */
#include "base/expression/operators.h"

#include "base/error.h"

#define DEEPEST_NESTING 64
#define LONGEST_TEXT (1 << 20)

size_t gvn_most_operands(const char *text) {
    /* Something stands between any two, and each brings an operation. */
    return GVN_MIN(strlen(text) / 2, GVN_MOST_OPERATIONS) + 2;
}

int gvn_parser_number(gvn_parser *parser, gvn_expression *expression,
                      gvn_expression_parameter parameter) {
    if (parser->scanner.status != GVN_OK)
        return GVN_ZERO;
    expression->parameters[expression->parameter_count] = parameter;
    return gvn_emit(&parser->builder,
                    (gvn_instruction){GVN_PARAMETER, -1, -1, expression->parameter_count++,
                                      .uniform = true, .value = parameter.value});
}

static bool accept_inverse(gvn_parser *parser, const char *token) {
    return parser->language->inverses && gvn_scanner_accept(&parser->scanner, token);
}

static void check_size(gvn_parser *parser) {
    gvn_scanner *scanner = &parser->scanner;
    if (parser->depth > DEEPEST_NESTING)
        gvn_scanner_fail(scanner, scanner->cursor, "the expression is nested more than %d deep",
                         DEEPEST_NESTING);
    /* Less the two constants that every builder starts with. */
    if (parser->builder.requests - 2 > GVN_MOST_OPERATIONS)
        gvn_scanner_fail(scanner, scanner->cursor, "the expression has more than %d operations",
                         GVN_MOST_OPERATIONS);
}

static int parse_power(gvn_parser *parser) {
    int base = parser->language->primary(parser);
    if (!gvn_scanner_accept(&parser->scanner, "^") && !gvn_scanner_accept(&parser->scanner, "**"))
        return base;
    return gvn_apply(&parser->builder, GVN_POWER, base, parser->language->exponent(parser));
}

int gvn_parse_factor(gvn_parser *parser) {
    parser->depth++;
    check_size(parser);
    int factor;
    if (accept_inverse(parser, "-"))
        factor = gvn_apply(&parser->builder, GVN_SUBTRACT, GVN_ZERO, gvn_parse_factor(parser));
    else
        factor = accept_inverse(parser, "+") ? gvn_parse_factor(parser) : parse_power(parser);
    parser->depth--;
    return factor;
}

static int parse_product(gvn_parser *parser) {
    for (int product = gvn_parse_factor(parser);;) {
        bool divide = accept_inverse(parser, "/");
        if (!divide && !gvn_scanner_accept(&parser->scanner, "*"))
            return product;
        product = gvn_apply(&parser->builder, divide ? GVN_DIVIDE : GVN_MULTIPLY, product,
                            gvn_parse_factor(parser));
    }
}

int gvn_parse_sum(gvn_parser *parser) {
    for (int sum = parse_product(parser);;) {
        bool subtract = accept_inverse(parser, "-");
        if (!subtract && !gvn_scanner_accept(&parser->scanner, "+"))
            return sum;
        sum = gvn_apply(&parser->builder, subtract ? GVN_SUBTRACT : GVN_ADD, sum,
                        parse_product(parser));
    }
}

gvn_status gvn_parse(gvn_parser *parser, const gvn_language *language, const char *text,
                     gvn_arena *arena, gvn_expression *expression, gvn_error *error) {
    gvn_scanner *scanner = &parser->scanner;
    *parser = (gvn_parser){language, .scanner = {text, text + strlen(text), text, GVN_OK, error}};
    if (scanner->end - text > LONGEST_TEXT)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the expression has more than %d bytes",
                        LONGEST_TEXT);
    if (!GVN_NEW(arena, expression->parameters, gvn_most_operands(text)))
        return GVN_OUT_OF_MEMORY(error);
    GVN_TRY(gvn_builder_start(&parser->builder, error));
    int result = gvn_parse_sum(parser);
    check_size(parser);
    if (gvn_scanner_peek(scanner) != scanner->end)
        gvn_scanner_unexpected(scanner, language->inverses ? "an operator or the end"
                                                           : "'+', '*', '^' or the end");
    /* A builder that ran out of memory may have misled the parser. */
    gvn_status status = scanner->status;
    if (status == GVN_OK || parser->builder.status == GVN_ERROR_MEMORY)
        status = gvn_builder_finish(&parser->builder, &result, 1, arena, expression, error);
    gvn_builder_release(&parser->builder);
    return status;
}
