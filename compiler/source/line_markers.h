// Follows the line markers in clang's output back to physical lines.
//
// clang writes the same marker when it leaves out lines as when it obeys a #line of the user's,
// so each one is checked against the directives that lie ahead in the file.
#pragma once

#include "source/origins.h"

// `# 12 "file.h" 1 3`
typedef struct {
    unsigned number;
    const char *path;
    bool enters, returns, is_system;
} LineMarker;

typedef struct {
    Inclusion *inclusion;
    size_t next_directive; // The first line directive that may still take effect.
    unsigned reached;      // The furthest physical line known to have been read.
    bool is_lost;          // A marker had more than one explanation.
} LineTracker;

LineMarker parse_line_marker(Arena *arena, const LexemeList *line);

// `may_repeat` says that clang could be naming the current line again, as it does around a pragma.
void tracker_follow_marker(Arena *arena, LineTracker *tracker, const LineMarker *marker,
                           bool may_repeat);

// Notes that clang has come to the line it calls `number`. Returns the physical line, or 0.
unsigned tracker_reach(LineTracker *tracker, unsigned number);
