// The ways in which a module's kernel can be built. A form is plain data, and names no device.
#pragma once

#include <clunk/runtime.h>
#include <stdbool.h>

typedef enum {
    CLUNK_GENERAL_FORM,     // Serves every job of its partition.
    CLUNK_PREEMPTIBLE_FORM, // Likewise, and every long loop yields.
    CLUNK_WARP_FORM,        // For one entry that needs no joins.
    CLUNK_LOOP_FORM,        // For one loop kernel.
} ClunkFormKind;

typedef struct {
    ClunkFormKind kind;
    unsigned resume_point;     // Of the entry, if the form is for one; otherwise 0.
    unsigned warp_frame_words; // The size of a warp's frames; otherwise 0.
    unsigned is_checked;       // It translates any access, however slowly; see kernel/memory.cl.
    unsigned partition;        // That of the entries that it serves; 0 for all.
} ClunkForm;

static inline bool clunk_forms_are_equal(ClunkForm a, ClunkForm b)
{
    return a.kind == b.kind && a.resume_point == b.resume_point && a.is_checked == b.is_checked &&
           a.partition == b.partition;
}

// The general or preemptible form that serves the jobs of another.
static inline ClunkForm clunk_fallback_form(ClunkFormKind kind, ClunkForm other)
{
    return (ClunkForm){.kind = kind, .is_checked = other.is_checked, .partition = other.partition};
}

// The form in which a job of one task of the entry starts.
static inline ClunkForm clunk_entry_form(const ClunkEntry *entry)
{
    ClunkForm form = {.kind = CLUNK_GENERAL_FORM, .partition = entry->clunk_partition};
    if (entry->clunk_needs & CLUNK_STARTS_PREEMPTIBLE) {
        form.kind = CLUNK_PREEMPTIBLE_FORM;
    } else if (entry->clunk_needs & CLUNK_HAS_LOOP_KERNEL) {
        form.kind = CLUNK_LOOP_FORM;
        form.resume_point = entry->clunk_resume_point;
    } else if (entry->clunk_needs >= CLUNK_WARP_FRAME_WORD) {
        form.kind = CLUNK_WARP_FORM;
        form.resume_point = entry->clunk_resume_point;
        form.warp_frame_words = entry->clunk_needs / CLUNK_WARP_FRAME_WORD;
    }
    return form;
}
