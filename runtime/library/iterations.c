// Counts the iterations of a cilk_for that compares an integer with a floating limit. The integer
// may be rounded for that, so no formula does. But once the test has failed it goes on failing,
// which allows a binary search.

static unsigned long __clunk_count_iterations(unsigned long first, long stride, double limit,
                                              int is_signed, int is_single, int counts_up,
                                              int is_inclusive)
{
    unsigned long offset = is_signed ? first + (1UL << 63) : first; // From the least value.
    unsigned long step = counts_up ? (unsigned long)stride : -(unsigned long)stride;
    unsigned long passed = 0, most = (counts_up ? ~offset : offset) / (step ? step : 1);
    most += most + 1 != 0;
    while (passed < most) {
        unsigned long middle = passed + (most - passed) / 2;
        unsigned long bits = first + middle * (unsigned long)stride;
        double value;
        if (is_single)
            value = is_signed ? (float)(long)bits : (float)bits;
        else
            value = is_signed ? (double)(long)bits : (double)bits;
        if ((counts_up ? value < limit : value > limit) || (is_inclusive && value == limit))
            passed = middle + 1;
        else
            most = middle;
    }
    return passed;
}
