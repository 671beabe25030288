// Cilk-5's locks, POSIX mutexes and worker numbers.

static void __clunk_c_Cilk_lock(volatile int *lock)
{
    while (!__clunk_try_lock(lock))
        __clunk_pause();
}

static void __clunk_c_Cilk_unlock(volatile int *lock)
{
    __clunk_unlock(lock);
}

// The start of glibc's pthread_mutex_t. Its second word is used only by recursive mutexes.
struct __clunk_mutex {
    int lock[2];
    int owner, users, kind;
    long rest[2];
};

// The other kinds need to know their owner, and a task is no thread.
static int *__clunk_lock_of(struct __clunk_mutex *mutex)
{
    enum { normal = 0, adaptive = 3, no_elision = 512 };
    int kind = mutex->kind & ~no_elision;
    if (kind != normal && kind != adaptive)
        __clunk_unsupported_mutex();
    return mutex->lock;
}

static int __clunk_c_pthread_mutex_init(struct __clunk_mutex *mutex, const int *attributes)
{
    *mutex = (struct __clunk_mutex){.kind = attributes ? *attributes : 0};
    return 0;
}

static int __clunk_c_pthread_mutex_destroy(struct __clunk_mutex *mutex)
{
    return 0;
}

static int __clunk_c_pthread_mutex_lock(struct __clunk_mutex *mutex)
{
    __clunk_c_Cilk_lock(__clunk_lock_of(mutex));
    return 0;
}

static int __clunk_c_pthread_mutex_trylock(struct __clunk_mutex *mutex)
{
    enum { busy = 16 };
    __clunk_poll();
    return __clunk_try_lock(__clunk_lock_of(mutex)) ? 0 : busy;
}

static int __clunk_c_pthread_mutex_unlock(struct __clunk_mutex *mutex)
{
    __clunk_unlock(mutex->lock);
    return 0;
}

static int __clunk_c_sched_yield(void)
{
    __clunk_pause();
    return 0;
}

extern int clunk_workers_for_device;

static int __clunk_c_clunk_worker_count(void)
{
    return clunk_workers_for_device;
}

static int __clunk_c_clunk_worker_number(void)
{
    return __clunk_worker_number();
}

// The child of a spawn that is only a call here; see compiler/frontend/spawn.c.
static void __clunk_nothing(void)
{
}
