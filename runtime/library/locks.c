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

// Note [Owned mutexes]
// A recursive or error-checking mutex has an owner. Its usual fields are kept as if one thread, the
// host's, ran all the tasks, so it may be locked before the job and unlocked after. Tasks exclude
// one another by a second lock, the *gate*, in fields that these kinds leave unused. The stack of
// frames that has passed a gate is a *holder*; see runtime/kernel/tasks/worker.cl.

// glibc's pthread_mutex_t.
struct __clunk_mutex {
    int lock[2]; // In an owned mutex, the second word counts the locks.
    int owner, users, kind;
    int depth; // How many of those locks are the holder's.
    int gate[2];
    unsigned long holder;
};

enum { __clunk_mutex_kinds = 3, __clunk_recursive_mutex = 1, __clunk_checking_mutex = 2 };
enum { __clunk_not_permitted = 1, __clunk_busy = 16, __clunk_deadlock = 35 };

extern int clunk_thread_for_device;

static int __clunk_is_owned(const struct __clunk_mutex *mutex)
{
    enum { elision = 256 | 512 };
    int kind = mutex->kind & ~elision;
    // runtime/jobs/library_state.c foresees the kinds that involve the operating system.
    if (kind & ~__clunk_mutex_kinds)
        __clunk_unsupported_mutex();
    return kind == __clunk_recursive_mutex || kind == __clunk_checking_mutex;
}

static int __clunk_enter_gate(struct __clunk_mutex *mutex)
{
    if (mutex->holder == __clunk_holder())
        return 1;
    if (!__clunk_try_gate(mutex->gate))
        return 0;
    __clunk_begin_holding();
    mutex->holder = __clunk_holder();
    mutex->depth = 0;
    return 1;
}

// Within the gate. `change` is 1 to lock the mutex and -1 to unlock it. Returns the status.
static int __clunk_change_owned(struct __clunk_mutex *mutex, int change)
{
    int is_recursive = (mutex->kind & __clunk_mutex_kinds) == __clunk_recursive_mutex;
    int count = (is_recursive ? mutex->lock[1] : mutex->lock[0] != 0) + change;
    int status = count < 0                    ? __clunk_not_permitted
                 : count > 1 && !is_recursive ? __clunk_deadlock
                                              : 0;
    if (!status) {
        mutex->lock[0] = mutex->users = count != 0;
        mutex->lock[1] = is_recursive ? count : 0;
        mutex->owner = count ? clunk_thread_for_device : 0;
        mutex->depth += change;
    }
    if (mutex->depth <= 0) {
        mutex->holder = mutex->depth = 0;
        __clunk_end_holding();
        __clunk_unlock(mutex->gate);
    }
    return status;
}

static int __clunk_try_mutex(struct __clunk_mutex *mutex)
{
    if (__clunk_is_owned(mutex))
        return __clunk_enter_gate(mutex) ? __clunk_change_owned(mutex, 1) : __clunk_busy;
    return __clunk_try_lock(mutex->lock) ? 0 : __clunk_busy;
}

static int __clunk_c_pthread_mutex_init(struct __clunk_mutex *mutex, const int *attributes)
{
    *mutex = (struct __clunk_mutex){.kind = attributes ? *attributes : 0};
    return 0;
}

static int __clunk_c_pthread_mutex_destroy(struct __clunk_mutex *mutex)
{
    return mutex->lock[0] ? __clunk_busy : 0;
}

static int __clunk_c_pthread_mutex_lock(struct __clunk_mutex *mutex)
{
    int status;
    while ((status = __clunk_try_mutex(mutex)) == __clunk_busy)
        __clunk_pause();
    return status;
}

static int __clunk_c_pthread_mutex_trylock(struct __clunk_mutex *mutex)
{
    __clunk_poll();
    return __clunk_try_mutex(mutex) ? __clunk_busy : 0;
}

static int __clunk_c_pthread_mutex_unlock(struct __clunk_mutex *mutex)
{
    if (__clunk_is_owned(mutex))
        return __clunk_enter_gate(mutex) ? __clunk_change_owned(mutex, -1) : __clunk_not_permitted;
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

// The child of a spawn that is only a call here; see compiler/frontend/cilk/spawn.c.
static void __clunk_nothing(void)
{
}
