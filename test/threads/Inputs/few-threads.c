// To be preloaded. It lets a program create only as many threads as THREADS says.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument)
{
    static atomic_int requests;
    if (requests++ >= atoi(getenv("THREADS")))
        return EAGAIN;
    __typeof__(pthread_create) *next = dlsym(RTLD_NEXT, "pthread_create");
    return next(thread, attributes, routine, argument);
}
