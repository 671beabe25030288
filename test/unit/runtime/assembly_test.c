#include "device/assembly.h"
#include "fixture.h"

#include <stdlib.h>
#include <string.h>

#define HEADING ".version 8.8\n.address_size 64\n"

static void only_a_negation_that_reaches_an_extreme_is_hidden(void **state)
{
    (void)state;
    const char *assembly = HEADING "\tneg.s32 \t%r1, %r7;\n"
                                   "\tand.b32 \t%r2, %r1, %r7;\n"
                                   "\tneg.s32 \t%r10, %r8;\n"
                                   "\tmax.s32 \t%r3, %r2, %r10;\n";
    assert_true(clunk_has_risky_negations(assembly));
    char *text = clunk_hide_negations(assembly);
    assert_string_equal(
        text,
        HEADING ".visible .const .s32 clunk_minus_one = -1;\n"
                "\tneg.s32 \t%r1, %r7;\n"
                "\tand.b32 \t%r2, %r1, %r7;\n"
                "\t{ .reg .s32 m; ld.const.s32 m, [clunk_minus_one]; mul.lo.s32 \t%r10, %r8, m; }\n"
                "\tmax.s32 \t%r3, %r2, %r10;\n");
    assert_false(clunk_has_risky_negations(text));
    free(text);
}

static void every_short_negation_is_hidden(void **state)
{
    (void)state;
    char *text = clunk_hide_negations(HEADING "neg.s16 %rs1, %rs2;\nneg.s64 %rd1, %rd2;\n");
    assert_non_null(strstr(text, "{ .reg .s16 m; ld.const.s16 m, [clunk_minus_one]; "
                                 "mul.lo.s16 %rs1, %rs2, m; }\nneg.s64 %rd1, %rd2;\n"));
    free(text);
}

static void text_of_another_form_is_refused(void **state)
{
    (void)state;
    assert_false(clunk_has_risky_negations("neg.s32"));
    assert_null(clunk_hide_negations("neg.s32 %r1, %r2;\nmin.s32 %r3, %r1, 0;"));
}

static void dot_products_are_risky_sums(void **state)
{
    (void)state;
    static const char two[] = HEADING "dp2a.lo.s32.s32 %r1, %r2, %r3, %r4;\n",
                      four[] = HEADING "dp4a.u32.u32 %r1, %r2, %r3, %r4;\n",
                      plain[] = HEADING "mad.wide.s32 %rd1, %r2, %r3, %rd4;\n";
    assert_true(clunk_has_risky_sums(two, sizeof two));
    assert_true(clunk_has_risky_sums(four, sizeof four));
    assert_false(clunk_has_risky_sums(plain, sizeof plain));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_negation_that_reaches_an_extreme_is_hidden),
        cmocka_unit_test(every_short_negation_is_hidden),
        cmocka_unit_test(text_of_another_form_is_refused),
        cmocka_unit_test(dot_products_are_risky_sums),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
