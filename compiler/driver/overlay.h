// Shows files to clang under their own names, whatever is on the disk by now.
#pragma once

#include "driver/commands.h"
#include "source/tokens.h"

// Adds an option to the preprocessor's command, and makes a supplier of the same files. The last of
// one name counts. If they are complete, any other header of the user's fails to be read, so the
// source cannot come to mean something else.
bool overlay_files(const Driver *driver, const SourceFiles *files, bool is_complete,
                   TextList *preprocessor, FileSupplier *supplier);

// Adds options by which clang finds the headers of gcc's own libraries, such as <omp.h>.
bool overlay_host_headers(const Driver *driver, TextList *options);
