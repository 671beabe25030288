// How many processors this process can keep busy.
#pragma once

// Those in the calling thread's affinity mask, or fewer if a CPU quota says so or other MPI ranks
// have a claim on them. At least 1.
unsigned clunk_usable_processors(void);

// The tightest quota of the process's control group and its ancestors, in processors, rounded up;
// UINT_MAX if there is none. `root` is the folder that holds proc/ and sys/.
unsigned clunk_processor_quota(const char *root);
