// The ways in which a module's kernel can be built. A form is plain data, and names no device.
#pragma once

#include <clunk/runtime.h>
#include <stdbool.h>

typedef enum {
    CLUNK_GENERAL_FORM, // Serves every job.
    CLUNK_PATIENT_FORM, // Likewise, and every long loop yields.
    CLUNK_GANG_FORM,    // For one entry that needs no joins.
    CLUNK_LOOP_FORM,    // For one flat loop.
} ClunkFormKind;

typedef struct {
    ClunkFormKind kind;
    unsigned point;      // Of the entry, if the form is for one; otherwise 0.
    unsigned gang_words; // The size of a gang's frames; otherwise 0.
    unsigned is_wary;    // It translates any access, however slowly; see kernel/memory.cl.
} ClunkForm;

static inline bool clunk_forms_are_equal(ClunkForm a, ClunkForm b)
{
    return a.kind == b.kind && a.point == b.point && a.is_wary == b.is_wary;
}

// The form in which a job of one task of the entry starts.
static inline ClunkForm clunk_entry_form(const ClunkEntry *entry)
{
    unsigned gang_words = entry->clunk_needs / CLUNK_GANG_WORD;
    if (entry->clunk_needs & CLUNK_STARTS_PATIENT)
        return (ClunkForm){.kind = CLUNK_PATIENT_FORM};
    if (entry->clunk_needs & CLUNK_CAN_BE_FLAT)
        return (ClunkForm){.kind = CLUNK_LOOP_FORM, .point = entry->clunk_point};
    if (gang_words)
        return (ClunkForm){CLUNK_GANG_FORM, entry->clunk_point, gang_words, .is_wary = false};
    return (ClunkForm){.kind = CLUNK_GENERAL_FORM};
}
