// Keeps the cache's directory small. A file's modification time is that of its last use.
//
// This needs no lock: a reader keeps the file that it has opened, and an entry that is removed just
// as it is replaced is only made again.
#pragma once

// How each entry starts, with the terminating zero.
#define CLUNK_CACHE_MAGIC "clunkcl"

void clunk_cache_note_use(int file);

// Removes what has not been used for months, and then the least recently used entries beyond the
// size limit. The directory may hold other people's files too, which stay and do not count.
void clunk_cache_evict(int directory);
