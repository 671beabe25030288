// Keeps the OpenCL driver out of the program's stream of random numbers.
#pragma once

// Finds the C library's rand and srand.
void clunk_find_generator(void);
