#include "threads/thread_pool.h"

#include "os/futex.h"
#include "os/in_runtime.h"
#include "os/memory/alternate_stack.h"
#include "os/signals/crashes.h"
#include "os/signals/signal_masks.h"
#include "support/error.h"
#include "support/numbers.h"
#include "support/own_threads.h"
#include "threads/context.h"
#include "threads/count.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

static ClunkThreadPool *const pool = &clunk_scheduler.pool;

static void count_spares(void)
{
    CLUNK_ASSERT(pool->started <= pool->size);
    CLUNK_POKE(clunk_scheduler.idle.spare, pool->asleep + pool->size - pool->started);
}

static bool has_tasks_for(const ClunkWorker *thief)
{
    bool has_tasks = false;
    for (unsigned i = clunk_listed_workers(); i-- > 0 && !has_tasks;) {
        ClunkWorker *worker = clunk_worker_at(i);
        clunk_spin_lock(&worker->lock);
        has_tasks = worker->queue.oldest && CLUNK_PEEK(worker->is_open) &&
                    thief->number < worker->queue.oldest->frame->job->worker_count;
        clunk_spin_unlock(&worker->lock);
    }
    return has_tasks;
}

static void sleep_until_needed(const ClunkWorker *worker)
{
    clunk_spin_lock(&pool->lock);
    pool->asleep++;
    count_spares();
    clunk_scheduler.idle.searching--;
    clunk_spin_unlock(&pool->lock);
    if (pool->is_ending || has_tasks_for(worker))
        clunk_wake_threads(1);
    for (unsigned tickets = pool->tickets;
         !tickets || !atomic_compare_exchange_weak(&pool->tickets, &tickets, tickets - 1);
         tickets = pool->tickets)
        if (!tickets)
            clunk_futex_wait(&pool->tickets, 0, 0);
}

const sigset_t *clunk_program_signal_mask(void)
{
    return &clunk_thread.clunk_worker->program_mask;
}

void clunk_reset_signal_mask(void)
{
    sigset_t mask = clunk_asynchronous_signals();
    sigorset(&mask, &mask, clunk_program_signal_mask());
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void clunk_adopt_signal_mask(ClunkWorker *worker, const ClunkHostJob *job)
{
    if (worker->number == 0 || !job || !job->has_mask ||
        memcmp(&worker->program_mask, &job->mask, sizeof job->mask) == 0)
        return;
    worker->program_mask = job->mask;
    clunk_reset_signal_mask();
}

static void *run_member(void *argument)
{
    ClunkWorker *worker = argument;
    clunk_become_worker(worker);
    clunk_reset_signal_mask(); // The watcher's, which it may have inherited, blocks more.
    clunk_explain_overflows();
    // What tasks allocate, and the threads that they start, are the program's.
    if (clunk_thread_is_in_runtime())
        clunk_leave_runtime();
    clunk_thread.clunk_in_task = true;
    clunk_enter_scheduler(worker);
    for (pool->search(worker); !pool->is_ending; pool->search(worker))
        sleep_until_needed(worker);
    clunk_scheduler.idle.searching--;
    pool->living--;
    clunk_cease_to_be_worker();
    return NULL;
}

static bool start_member(unsigned number)
{
    ClunkPooledThread *member = &pool->members[number];
    if (!member->worker)
        member->worker = clunk_add_worker(number);
    ClunkRange *stack = &member->worker->stack;
    if (!clunk_range_size(*stack))
        *stack = clunk_map_task_stack();
    pthread_attr_t attributes;
    if (!clunk_range_size(*stack) || pthread_attr_init(&attributes) != 0)
        return false;
    clunk_enter_runtime();
    member->is_running =
        pthread_attr_setstack(&attributes, clunk_pointer(stack->start), clunk_range_size(*stack)) ==
            0 &&
        clunk_start_thread_with(&member->thread, &attributes, run_member, member->worker);
    clunk_leave_runtime();
    pthread_attr_destroy(&attributes);
    return member->is_running;
}

static void start_members(unsigned first, unsigned count)
{
    int program_errno = errno;
    unsigned started = 0;
    while (started < count && start_member(first + started))
        started++;
    if (started < count) {
        clunk_spin_lock(&pool->lock);
        pool->size = pool->started;
        count_spares();
        clunk_scheduler.idle.searching -= count - started;
        pool->living -= count - started;
        clunk_spin_unlock(&pool->lock);
    }
    pool->starting -= count;
    errno = program_errno;
}

void clunk_wake_threads(unsigned count)
{
    clunk_spin_lock(&pool->lock);
    unsigned woken = (unsigned)clunk_smaller(count, pool->asleep), first = pool->started + 1;
    // Starting a thread takes ten times as long as waking one, so the new ones share that work.
    unsigned fresh =
        (unsigned)clunk_smaller(clunk_smaller(count - woken, 2), pool->size - pool->started);
    pool->asleep -= woken;
    pool->started += fresh;
    if (fresh) {
        pool->starting += fresh;
        pool->living += fresh;
    }
    clunk_scheduler.idle.searching += woken + fresh;
    count_spares();
    clunk_spin_unlock(&pool->lock);
    if (woken) {
        pool->tickets += woken;
        clunk_futex_wake(&pool->tickets, (int)woken);
    }
    if (fresh)
        start_members(first, fresh);
}

bool clunk_thread_pool_is_empty(void)
{
    return !CLUNK_PEEK(pool->living) && !CLUNK_PEEK(clunk_scheduler.idle.spare);
}

static void set_size(unsigned size)
{
    clunk_spin_lock(&pool->lock);
    pool->size = size;
    pool->started = 0;
    count_spares();
    clunk_spin_unlock(&pool->lock);
}

static void end_members(void)
{
    set_size(0);
    pool->is_ending = true;
    while (pool->starting)
        sched_yield();
    clunk_wake_threads(UINT_MAX);
    for (unsigned number = 1; number < pool->worker_count; number++) {
        ClunkPooledThread *member = &pool->members[number];
        if (member->is_running)
            pthread_join(member->thread, NULL);
        member->is_running = false;
    }
    pool->is_ending = false;
}

void clunk_resize_thread_pool(unsigned worker_count, ClunkSearch *search)
{
    // Pairs with the store of the count below.
    if (atomic_load_explicit(&pool->worker_count, memory_order_acquire) == worker_count)
        return;
    pthread_mutex_lock(&pool->resizing);
    if (pool->worker_count != worker_count) {
        end_members();
        pool->search = search;
        set_size(worker_count - 1);
        // Pairs with the load above.
        pool->worker_count = worker_count;
    }
    pthread_mutex_unlock(&pool->resizing);
}

void clunk_pool_release_stacks(void)
{
    pthread_mutex_lock(&pool->resizing);
    end_members();
    pool->worker_count = 1;
    for (unsigned number = 1; number < CLUNK_MAX_WORKERS; number++) {
        ClunkWorker *worker = pool->members[number].worker;
        if (worker && clunk_range_size(worker->stack)) {
            munmap(clunk_pointer(worker->stack.start), clunk_range_size(worker->stack));
            worker->stack = (ClunkRange){0};
        }
    }
    pthread_mutex_unlock(&pool->resizing);
}

// A task may be on one of the stacks, and its ancestors' variables on others.
void clunk_forget_thread_pool(void)
{
    for (unsigned number = 1; number < pool->worker_count; number++) {
        ClunkPooledThread *member = &pool->members[number];
        if (member->is_running && !clunk_thread.clunk_in_task)
            munmap(clunk_pointer(member->worker->stack.start),
                   clunk_range_size(member->worker->stack));
        *member = (ClunkPooledThread){0};
    }
    pthread_mutex_init(&pool->resizing, NULL);
    pool->lock = (ClunkSpinLock){0};
    pool->living = pool->tickets = pool->starting = pool->asleep = 0;
    pool->is_ending = false;
    clunk_scheduler.idle.searching = 0;
    set_size(pool->worker_count ? pool->worker_count - 1 : 0);
}
