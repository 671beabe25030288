#include <stdio.h>

long sum(long first, long last);

int main(void)
{
    printf("sum = %ld\n", sum(1, 100));
    return 0;
}
