// Runs a program as a library that comes by dlopen.
#include <dlfcn.h>

int main(int argc, char **argv)
{
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : 0;
    int (*run)(int, char **) = library ? dlsym(library, "main") : 0;
    return run ? run(argc - 1, argv + 1) : 1;
}
