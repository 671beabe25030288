#include "threads/throttle.h"

#include "support/clock.h"
#include "support/numbers.h"

#include <limits.h>

enum { USUAL_LIMIT = 4, GREATEST_LIMIT = 1 << 17, FORCED_LIMIT = 4096 };
// In windows.
enum { CALM_WINDOWS = 1024, FIRST_SAMPLE = 2, RAREST_SAMPLE = 32 };
// In nanoseconds from one fork to the next.
enum { COSTLY_FORK = 100, RAPID_FORK = 1500, CONTENDED_FORK = 4000, SLOW_FORK = 20000 };
// In nanoseconds.
enum { BRIEF_HIDING = 5000, SAMPLE_HIDING = 120000, FINE_HIDING = 250000 };
// A frame with more children is a loop of spawns, whose windows may not have run any.
enum { FEW_CHILDREN = 16 };

// What a window has been like.
typedef struct {
    uint64_t end, interval; // In nanoseconds; the second is from one fork to the next.
    bool is_starved, is_hidden;
    bool needs_thieves;    // The frame is a loop of spawns, or may wait for its child.
    bool has_run_children; // So its time has the work in it, and not only the forks.
} Review;

// ==== Hiding the queue ====

void clunk_hide_queue_briefly(ClunkWorker *worker)
{
    CLUNK_POKE(worker->hidden_until, clunk_nanoseconds() + BRIEF_HIDING);
}

static void hide_queue_until(ClunkWorker *worker, uint64_t end)
{
    worker->window.hiding_end = end;
    CLUNK_POKE(worker->hidden_until, end);
}

void clunk_admit_thieves(ClunkWorker *worker)
{
    if (!worker->window.is_fine && !worker->window.is_sample)
        return;
    worker->window.fine_site = NULL;
    worker->window.is_sample = worker->window.is_fine = false;
    hide_queue_until(worker, 0);
}

// ==== The limit ====

static void adapt_limit(ClunkWorker *worker, Review review)
{
    ClunkWindow *window = &worker->window;
    unsigned limit = CLUNK_PEEK(worker->limit);
    window->calm_windows = review.is_starved ? 0 : window->calm_windows + 1;
    if (review.interval < COSTLY_FORK)
        limit = (limit + 1) / 2;
    else if (review.is_starved ? limit < GREATEST_LIMIT : limit < USUAL_LIMIT)
        limit *= 2;
    else if (!review.is_starved && limit > USUAL_LIMIT && window->calm_windows % CALM_WINDOWS == 0)
        limit /= 2;
    CLUNK_POKE(worker->limit, limit);
}

// ==== Fine grain ====

static void consider_sample(ClunkWorker *worker, Review review)
{
    ClunkWindow *window = &worker->window;
    if (!review.is_starved || review.needs_thieves || review.interval > CONTENDED_FORK ||
        !clunk_thread.clunk_in_task || ++window->starved_windows < window->next_sample)
        return;
    window->starved_windows = 0;
    window->next_sample = (unsigned)clunk_smaller(2UL * window->next_sample, RAREST_SAMPLE);
    window->is_sample = true;
    hide_queue_until(worker, review.end + SAMPLE_HIDING);
}

// What a fork costs differs several times between machines, and with what the others are doing.
static uint64_t time_empty_fork(ClunkWorker *worker, ClunkEmptyFork *fork_nothing)
{
    enum { BATCHES = 2, FORKS = 8 };
    uint64_t least = UINT64_MAX, start = clunk_nanoseconds();
    hide_queue_until(worker, start + SAMPLE_HIDING);
    for (int batch = 0; batch < BATCHES; batch++) {
        for (int i = 0; i < FORKS; i++)
            fork_nothing(worker);
        uint64_t now = clunk_nanoseconds();
        least = clunk_smaller(least, (now - start) / FORKS);
        start = now;
    }
    return least;
}

static bool is_grain_fine(ClunkWorker *worker, Review review, ClunkEmptyFork *fork_nothing)
{
    const ClunkWindow *window = &worker->window;
    if (!review.has_run_children || review.interval > RAPID_FORK)
        return false;
    if (window->is_fine)
        return review.is_hidden;
    // A real fork takes somewhat longer than an empty one that is repeated.
    if (window->is_sample && review.is_hidden)
        return 2 * review.interval < 5 * time_empty_fork(worker, fork_nothing);
    return CLUNK_PEEK(worker->limit) == 1 && review.interval < COSTLY_FORK;
}

static void note_fine_grain(ClunkWorker *worker, Review review, const ClunkSite *site)
{
    ClunkWindow *window = &worker->window;
    window->is_fine = true;
    window->fine_site = site == window->last_site ? site : NULL;
    window->is_sample = false;
    window->starved_windows = 0;
    window->next_sample = FIRST_SAMPLE;
    CLUNK_POKE(worker->limit, 1);
    // Thieves read this line all the time.
    if (window->hiding_end < review.end + FINE_HIDING / 2)
        hide_queue_until(worker, review.end + FINE_HIDING);
}

// ==== Windows ====

void clunk_start_throttling(ClunkWorker *worker)
{
    const ClunkHostJob *job = worker->job;
    clunk_admit_thieves(worker);
    worker->window = (ClunkWindow){
        .job = job, .serial = job->serial, .next_sample = FIRST_SAMPLE, .public_reserve = UINT_MAX};
    worker->forks = 0;
    CLUNK_POKE(worker->limit, job->forces_steals ? FORCED_LIMIT : USUAL_LIMIT);
}

static Review review_window(const ClunkWorker *worker, const ClunkFrame *frame)
{
    const ClunkWindow *window = &worker->window;
    uint64_t now = clunk_nanoseconds();
    bool needs_thieves =
        CLUNK_PEEK(frame->child_count) > FEW_CHILDREN || frame->traits & CLUNK_MAY_WAIT;
    bool has_grown = clunk_queued_children(worker) >= window->first_length + CLUNK_WINDOW / 4;
    return (Review){.end = now,
                    .interval = (now - window->start) / CLUNK_WINDOW,
                    .is_starved =
                        window->starved_forks > CLUNK_WINDOW / 4 || CLUNK_PEEK(worker->is_awaited),
                    .is_hidden = now < window->hiding_end,
                    .needs_thieves = needs_thieves,
                    .has_run_children = !needs_thieves && !has_grown};
}

static void start_window(ClunkWorker *worker, Review last)
{
    ClunkWindow *window = &worker->window;
    bool is_rapid = !last.needs_thieves && last.interval < RAPID_FORK;
    window->public_reserve = is_rapid ? worker->job->worker_count : UINT_MAX;
    window->is_contended =
        !last.needs_thieves &&
        (window->is_contended ? last.interval < SLOW_FORK
                              : last.is_starved && last.interval < CONTENDED_FORK);
    window->start = last.end;
    window->starved_forks = 0;
    window->first_length = clunk_queued_children(worker);
    window->is_disturbed = false;
    if (!window->is_fine && CLUNK_PEEK(worker->is_awaited))
        CLUNK_POKE(worker->is_awaited, false);
}

void clunk_end_window(ClunkWorker *worker, const ClunkFrame *frame, const ClunkSite *site,
                      ClunkEmptyFork *fork_nothing)
{
    if (worker->job->forces_steals)
        return;
    Review review = review_window(worker, frame);
    if (worker->window.is_sample && review.is_hidden && worker->window.is_disturbed) {
        // The sample goes on, until the thefts from before it have been joined.
    } else if (is_grain_fine(worker, review, fork_nothing)) {
        note_fine_grain(worker, review, site);
    } else {
        clunk_admit_thieves(worker);
        adapt_limit(worker, review);
        consider_sample(worker, review);
    }
    worker->window.last_site = site;
    start_window(worker, review);
}
