// Every printf format prints what it does on the host, and none ends the program.
// RUN: %clunkcc -O2 -Wno-format -Werror -DON_DEVICE %s -o %t
// RUN: %run %t | FileCheck %s --check-prefix=DEVICE
// DEVICE: 31 * 31 = 961
// DEVICE-NEXT: {{^}}  1.50|b|Numerical argument out of domain|w|1234567|5|%y|
// DEVICE-NEXT: [b 7 007]
//
// RUN: %clunkcc -O2 -Wno-format %s -o %t 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: env CLUNK_DEVICE=cpu %t 2>&1 | FileCheck %s --check-prefix=HOST
// RUN: env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy %t 2>&1 | FileCheck %s --check-prefix=HOST
// HOST-COUNT-4: warning: {{.*}} running this job on the host
// HOST: literal 7, (nil)
// HOST-NEXT: counted 7
// HOST-NEXT: wide
// HOST-NEXT: also wide
// HOST-NEXT: 0x10
#include <cilk/cilk.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <wchar.h>

const char *formats[] = {"%1$d * %1$d = %2$d\n", "%ls\n", "%p"};
static int roots[1000];
static char text[64];

static void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
}

static void say_if(const char *format, int is_wanted, ...)
{
    va_list arguments;
    va_start(arguments, is_wanted);
    if (is_wanted)
        vprintf(format, arguments);
    va_end(arguments);
}

int main(void)
{
#ifdef ON_DEVICE
    errno = EDOM;
    cilk_for (int i = 0; i < 1000; i++) {
        while ((roots[i] + 1) * (roots[i] + 1) <= i)
            roots[i]++;
        if (i != 961)
            continue;
        printf(formats[0], roots[i], i);
        say("%3$*1$.*2$f|%5$.1s|", 6, 2, 1.5, 0, "bc");
        printf("%m|%lc|%'Id|%Ld|%y|\n", L'w', 1234567, 5LL);
        snprintf(text, sizeof text, "[%2$s %1$d %1$0*3$d]", 7, "b", 3);
    }
    puts(text);
#else
    int length = 0;
    wchar_t wide[] = {'w', 'i', 'd', 'e', 0};
    // CHECK: :[[@LINE+1]]:{{.*}} warning: this cilk_for runs only on the host
    cilk_for (int i = 0; i < 1; i++)
        // CHECK: :[[@LINE+1]]:{{.*}} note: a device lacks a conversion that this format has
        printf("literal%n", &length);
    // CHECK: :[[@LINE+1]]:{{.*}} warning: this cilk_for runs only on the host
    cilk_for (int i = 0; i < 1; i++)
        sprintf(text, "%p", NULL);
    printf(" %d, %s\n", length, text);
    cilk_for (int i = 0; i < 1; i++)
        say("counted%n", &roots[i]);
    printf(" %d\n", roots[0]);
    cilk_for (int i = 0; i < 1; i++)
        printf(formats[1], wide);
    cilk_for (int i = 0; i < 1; i++)
        say_if("also %ls\n", ++roots[i], wide);
    cilk_for (int i = 0; i < 1; i++)
        sprintf(text, formats[2], (void *)16);
    puts(text);
#endif
}
