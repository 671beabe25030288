#include "speedup/results.h"

#include <math.h>

static double speedup(const Results *results, double seconds)
{
    return results->timings.items[0].seconds / seconds;
}

static double parallelism(const Results *results)
{
    return results->work / results->span;
}

// What work stealing should at least reach, by Cilkview's estimate (He, Leiserson and Leiserson,
// SPAA 2010).
static double burdened_bound(const Results *results, double workers)
{
    return results->work /
           (results->work / workers + 1.7 * (1 - 1 / workers) * results->burdened_span);
}

void print_table(FILE *out, const Results *results)
{
    fprintf(out, "work %.3g s, span %.3g s, parallelism %.3g\n", results->work, results->span,
            parallelism(results));
    fputs("workers   seconds  speed-up  expected\n", out);
    FOR_EACH (timing, results->timings)
        fprintf(out, "%7u %9.4f %9.2f  %.2f to %.2f%s\n", timing.workers, timing.seconds,
                speedup(results, timing.seconds), burdened_bound(results, timing.workers),
                fmin(timing.workers, parallelism(results)),
                timing.workers > results->cores ? ", given more cores" : "");
    if (results->device)
        fprintf(out, " device %9.4f %9.2f  %s\n", results->device_seconds,
                speedup(results, results->device_seconds), results->device);
}

// ==== The plot ====

// In pixels.
enum { WIDTH = 640, HEIGHT = 440, LEFT = 60, RIGHT = 620, TOP = 50, BOTTOM = 310, LINE = 18 };

typedef struct {
    FILE *out;
    double workers, top; // The ends of the axes, which start at 0.
    int legend_lines;
} Plot;

static double x_of(const Plot *plot, double workers)
{
    return LEFT + (RIGHT - LEFT) * workers / plot->workers;
}

static double y_of(const Plot *plot, double speedup)
{
    return BOTTOM - (BOTTOM - TOP) * speedup / plot->top;
}

// XML has no control characters, and the text may not be UTF-8.
static void print_text(FILE *out, double x, double y, const char *anchor, const char *text)
{
    fprintf(out, "<text x='%.1f' y='%.1f' text-anchor='%s'>", x, y, anchor);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at == '<' || *at == '>' || *at == '&')
            fprintf(out, "&#%d;", *at);
        else
            fputc(*at < ' ' || *at > '~' ? '?' : *at, out);
    }
    fputs("</text>\n", out);
}

// 1, 2 or 5 times a power of ten, for at most eight ticks.
static double tick_step(double range)
{
    double least = range / 8, power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void print_axes(Arena *arena, const Plot *plot)
{
    FILE *out = plot->out;
    double step = tick_step(plot->top);
    for (int i = 0; i * step <= plot->top; i++) {
        double y = y_of(plot, i * step);
        fprintf(out, "<path d='M%d %.1fH%d' stroke='#ddd'/>\n", LEFT, y, RIGHT);
        print_text(out, LEFT - 8, y + 4, "end", arena_format(arena, "%g", i * step));
    }
    step = fmax(1, tick_step(plot->workers));
    for (int i = 0; i * step <= plot->workers; i++)
        print_text(out, x_of(plot, i * step), BOTTOM + LINE, "middle",
                   arena_format(arena, "%g", i * step));
    fprintf(out, "<path d='M%d %dV%dH%d' fill='none' stroke='black'/>\n", LEFT, TOP, BOTTOM, RIGHT);
    print_text(out, (LEFT + RIGHT) / 2.0, BOTTOM + 2 * LINE, "middle", "workers");
    print_text(out, LEFT - 40, TOP - 10, "start", "speed-up over one worker");
}

// Adds a line to the legend, and starts the curve's list of points.
static void begin_curve(Plot *plot, const char *colour, const char *dashes, const char *label)
{
    int y = BOTTOM + (3 + plot->legend_lines++) * LINE;
    print_text(plot->out, LEFT + 40, y, "start", label);
    fprintf(plot->out,
            "<path fill='none' stroke='%s' stroke-width='2' stroke-dasharray='%s' d='M%d %dh30 M",
            colour, dashes, LEFT, y - 4);
}

static void add_point(const Plot *plot, double workers, double speedup)
{
    fprintf(plot->out, " %.1f,%.1f", x_of(plot, workers), y_of(plot, speedup));
}

static void end_curve(const Plot *plot)
{
    fputs("'/>\n", plot->out);
}

static void print_bounds(Arena *arena, Plot *plot, const Results *results)
{
    enum { STEPS = 32 };
    double limit = parallelism(results), corner = fmin(limit, plot->workers);
    begin_curve(plot, "#009e73", "none",
                arena_format(arena, "upper bound: the workers, or the parallelism of %.3g", limit));
    add_point(plot, 0, 0);
    add_point(plot, corner, corner);
    add_point(plot, plot->workers, corner);
    end_curve(plot);
    begin_curve(plot, "#e69f00", "6 4", "lower estimate, from the burdened span");
    for (int i = 0; i <= STEPS; i++) {
        double workers = 1 + (plot->workers - 1) * i / STEPS;
        add_point(plot, workers, burdened_bound(results, workers));
    }
    end_curve(plot);
}

static void print_measures(Arena *arena, Plot *plot, const Results *results)
{
    begin_curve(plot, "#0072b2", "none",
                arena_format(arena, "measured on %u core%s", results->cores,
                             results->cores == 1 ? "" : "s"));
    FOR_EACH (timing, results->timings)
        add_point(plot, timing.workers, speedup(results, timing.seconds));
    end_curve(plot);
    FOR_EACH (timing, results->timings)
        fprintf(plot->out, "<circle cx='%.1f' cy='%.1f' r='4' fill='#0072b2'/>\n",
                x_of(plot, timing.workers), y_of(plot, speedup(results, timing.seconds)));
    if (!results->device)
        return;
    double gain = speedup(results, results->device_seconds);
    begin_curve(plot, "#cc79a7", "2 3", arena_format(arena, "%.3g on %s", gain, results->device));
    add_point(plot, 0, gain);
    add_point(plot, plot->workers, gain);
    end_curve(plot);
}

void print_plot(FILE *out, const Results *results)
{
    Arena *arena = arena_create();
    Plot plot = {.out = out, .workers = LIST_LAST(results->timings).workers};
    plot.top = fmax(plot.workers, results->device ? speedup(results, results->device_seconds) : 0);
    FOR_EACH (timing, results->timings)
        plot.top = fmax(plot.top, speedup(results, timing.seconds));
    plot.top *= 1.05;
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
            "font-family='sans-serif' font-size='13'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n",
            WIDTH, HEIGHT);
    print_text(out, WIDTH / 2.0, LINE, "middle", results->title);
    print_axes(arena, &plot);
    print_bounds(arena, &plot, results);
    print_measures(arena, &plot, results);
    fputs("</svg>\n", out);
    arena_destroy(arena);
}
