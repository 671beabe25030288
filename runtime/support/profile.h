// What CLUNK_STATS and CLUNK_TRACE write at exit. Any thread may report; when neither is set, or in
// a forked child, reports are ignored.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Arranges for the files to be written, even if nothing is reported. May be called again.
void clunk_profile_start(void);
bool clunk_profile_is_on(void);

// Milliseconds on a steady clock.
double clunk_profile_now(void);

// Something that this thread did from `start_ms` until now.
void clunk_profile_span(const char *name, double start_ms);
void clunk_profile_counter(const char *name, double value);
void clunk_profile_job(bool on_device, double start_ms);

// While this thread rehearses, its launches and transfers are not the program's and do not count.
void clunk_profile_rehearse(bool is_rehearsal);

// Reports of the device layer.
void clunk_profile_open(const char *device_name, double start_ms);
void clunk_profile_build(bool from_cache, double start_ms);
void clunk_profile_transfer(bool to_device, size_t size, double start_ms);
void clunk_profile_launch(void);
void clunk_profile_kernel(const char *name, double start_ms, double duration_ms);
