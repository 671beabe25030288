#include <stdio.h>

int leaves(int depth);

int main(void)
{
    printf("%s weigh %d\n", LABEL, leaves(5));
    return 0;
}
