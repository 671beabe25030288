// The list of devices that a user chooses from.
#pragma once

#include "support/error.h"

#include <stdio.h>

// Prints a line for each device, with the index that CLUNK_DEVICE accepts. Fails if there is none.
bool clunk_device_list(FILE *out, ClunkError *error);
