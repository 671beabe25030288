// The ways in which a module's kernel can be built. A form is plain data, and names no device.
#pragma once

#include <clunk/runtime.h>
#include <stdbool.h>

typedef enum {
    CLUNK_GENERAL_FORM,     // Serves every job.
    CLUNK_PREEMPTIBLE_FORM, // Likewise, and every long loop yields.
    CLUNK_WARP_FORM,        // For one entry that needs no joins.
    CLUNK_LOOP_FORM,        // For one loop kernel.
} ClunkFormKind;

typedef struct {
    ClunkFormKind kind;
    unsigned resume_point;     // Of the entry, if the form is for one; otherwise 0.
    unsigned warp_frame_words; // The size of a warp's frames; otherwise 0.
    unsigned is_checked;       // It translates any access, however slowly; see kernel/memory.cl.
} ClunkForm;

static inline bool clunk_forms_are_equal(ClunkForm a, ClunkForm b)
{
    return a.kind == b.kind && a.resume_point == b.resume_point && a.is_checked == b.is_checked;
}

// The form in which a job of one task of the entry starts.
static inline ClunkForm clunk_entry_form(const ClunkEntry *entry)
{
    unsigned warp_frame_words = entry->clunk_needs / CLUNK_WARP_FRAME_WORD;
    if (entry->clunk_needs & CLUNK_STARTS_PREEMPTIBLE)
        return (ClunkForm){.kind = CLUNK_PREEMPTIBLE_FORM};
    if (entry->clunk_needs & CLUNK_HAS_LOOP_KERNEL)
        return (ClunkForm){.kind = CLUNK_LOOP_FORM, .resume_point = entry->clunk_resume_point};
    if (warp_frame_words)
        return (ClunkForm){CLUNK_WARP_FORM, entry->clunk_resume_point, warp_frame_words,
                           .is_checked = false};
    return (ClunkForm){.kind = CLUNK_GENERAL_FORM};
}
