#include "tools/span/output.h"

#include <locale.h>
#include <string.h>

static double seconds(int64_t nanoseconds)
{
    return (double)nanoseconds * 1e-9;
}

static double ratio(int64_t part, int64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

void clunk_print_csv_header(FILE *out)
{
    fputs("tag,work (seconds),span (seconds),parallelism,burdened_span (seconds),"
          "burdened_parallelism\n",
          out);
}

// As in RFC 4180.
static void print_field(FILE *out, const char *text)
{
    const char *quote = strpbrk(text, ",\"\r\n") ? "\"" : "";
    fputs(quote, out);
    for (; *text; text++)
        fprintf(out, *text == '"' ? "%c\"" : "%c", *text);
    fputs(quote, out);
}

void clunk_print_csv_row(FILE *out, const char *tag, wsp_t measures)
{
    // The program's locale may have a decimal comma.
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), own = uselocale(plain);
    print_field(out, tag);
    fprintf(out, ",%g,%g,%g,%g,%g\n", seconds(measures.work), seconds(measures.span),
            ratio(measures.work, measures.span), seconds(measures.bspan),
            ratio(measures.work, measures.bspan));
    uselocale(own);
    freelocale(plain);
}

void clunk_print_statistics(FILE *out, wsp_t measures)
{
    fprintf(out, "Total work = %f s\nSpan = %f s\nParallelism = %f\n", seconds(measures.work),
            seconds(measures.span), ratio(measures.work, measures.span));
}

static void print_point(FILE *out, Point point)
{
    static const char *const names[] = {[POINT_START] = "the start",
                                        [POINT_EXIT] = "the exit",
                                        [POINT_ENTRY] = "start of",
                                        [POINT_RETURN] = "end of",
                                        [POINT_SPAWN] = "spawn in",
                                        [POINT_CHILD_START] = "start of a child in",
                                        [POINT_CHILD_END] = "end of a child in",
                                        [POINT_SYNC] = "sync in",
                                        [POINT_LOOP] = "cilk_for in",
                                        [POINT_ITERATION_START] = "start of an iteration in",
                                        [POINT_ITERATION_END] = "end of an iteration in",
                                        [POINT_LOOP_END] = "end of the cilk_for in"};
    const ClunkToolSite *site = point.site;
    if (site)
        fprintf(out, "%s:%u (%s %s)", site->file, site->line, names[point.kind], site->function);
    else
        fputs(names[point.kind], out);
}

static void print_stretch(FILE *out, const Stretch *stretch)
{
    const ClunkToolSite *site = stretch->from.site;
    bool is_child = stretch->from.kind == POINT_CHILD_START && stretch->to.kind == POINT_CHILD_END;
    bool is_iteration =
        stretch->from.kind == POINT_ITERATION_START && stretch->to.kind == POINT_ITERATION_END;
    if (is_child || is_iteration) {
        fprintf(out, "%s:%u (%s in %s)\n", site->file, site->line,
                is_child ? "a child" : "an iteration", site->function);
        return;
    }
    print_point(out, stretch->from);
    fputs(" to ", out);
    print_point(out, stretch->to);
    fputc('\n', out);
}

// The order of the table: the larger share first, and then the earlier stretch.
static bool comes_before(const Path *path, size_t a, size_t b)
{
    return path->shares[a] != path->shares[b] ? path->shares[a] > path->shares[b] : a < b;
}

void clunk_print_span_table(FILE *out, const Meter *meter)
{
    enum { MAX_ROWS = 20, SMALLEST_PART = 1000 };
    const Path *path = &meter->path;
    const size_t none = path->count;
    int64_t rest = path->span;
    fputs(" share    span (s)    work (s)  code\n", out);
    for (size_t row = 0, last = none; row < MAX_ROWS; row++) {
        size_t next = none;
        for (size_t i = 0; i < path->count; i++)
            if ((last == none || comes_before(path, last, i)) &&
                (next == none || comes_before(path, i, next)))
                next = i;
        if (next == none || path->shares[next] <= path->span / SMALLEST_PART)
            break;
        const Stretch *stretch = &meter->stretches.items[next];
        fprintf(out, "%5.1f%% %11.6f %11.6f  ", 100 * ratio(path->shares[next], path->span),
                seconds(path->shares[next]), seconds(stretch->work));
        print_stretch(out, stretch);
        rest -= path->shares[next];
        last = next;
    }
    if (rest > path->span / SMALLEST_PART)
        fprintf(out, "%5.1f%% %11.6f %11s  the rest\n", 100 * ratio(rest, path->span),
                seconds(rest), "");
}
