// An image and its buffer. A test plays the kernel's part by reading and writing the buffer.
#pragma once

#include "fixture.h"
#include "residency/image.h"

extern ClunkStaticRegistry registry;

enum { PAGE = 4096, LARGE = 1 << 20, FIRST_OFFSET = 1000 };

typedef struct {
    ClunkImage *image;
    ClunkLayout layout;
    ClunkBuffer buffer;
} Job;

// The caller's frame is the lowest one that belongs to the program.
Job start_job(void);
void end_job(Job *job);

void close_job(Job *job, bool follow_pointers);
// Whether one region has all these bytes.
bool job_has(const Job *job, const void *start, size_t size);
size_t job_size(const Job *job);

void upload_job(Job *job);
void download_job(Job *job);
void download_part(Job *job, const void *start, size_t size);

unsigned char read_on_device(Job *job, const void *address);
void fill_on_device(Job *job, const void *start, unsigned char value, size_t size);

// Anonymous memory with unreadable pages at both ends, which stay mapped.
unsigned char *map_fenced(size_t size);
