// Runs steps.c as a library that comes by dlopen.
#include <dlfcn.h>

int main(int argc, char **argv)
{
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : 0;
    int (*take_steps)(char **) = library ? dlsym(library, "take_steps") : 0;
    return !take_steps || take_steps(argv + 2);
}
