#include "abi/context.h"

CLUNK_THREAD_LOCAL ClunkDriver clunk_driver;
