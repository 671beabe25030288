// Turns OpenCL's error codes into messages.
#pragma once

#include "device/context.h"

// Returns whether the call succeeded. If not, `error` names the call and the code.
bool clunk_check(cl_int status, const char *call, ClunkError *error);

// For the calls that return their status.
#define CLUNK_CALL(error, function, ...) \
    clunk_check(clunk_devices.opencl.function(__VA_ARGS__), #function, error)

// For releases, whose failure changes nothing for the caller and so is only a warning.
void clunk_check_release(cl_int status, const char *call);
#define CLUNK_RELEASE(function, object) \
    clunk_check_release(clunk_devices.opencl.function(object), #function)
