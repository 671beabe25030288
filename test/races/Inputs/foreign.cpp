#include <cstdio>
#include <mutex>
#include <string>

static int total;

static void fail()
{
    throw 1;
}

extern "C" void visit(int number)
{
    static const std::string text(100, 'x');
    static std::once_flag once;
    try {
        std::call_once(once, fail);
    } catch (int) {
    }
#pragma omp critical
    total += (int)(text + "y").size() + number;
}
