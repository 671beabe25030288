# Finds libclang and the clang program of the same LLVM installation. The two must agree, because
# one parses what the other has preprocessed.
#
# Set CLUNK_LLVM_ROOT to choose an installation. Defines the target LibClang::LibClang and the
# variables CLUNK_CLANG, CLUNK_LLVM_ROOT and LibClang_VERSION.

file(GLOB versioned_roots /usr/lib/llvm-[0-9]* /usr/lib64/llvm[0-9]* /usr/lib/llvm/[0-9]*)
list(SORT versioned_roots COMPARE NATURAL ORDER DESCENDING)
find_path(CLUNK_LLVM_ROOT include/clang-c/Index.h
          HINTS ${versioned_roots} PATHS ${CMAKE_SYSTEM_PREFIX_PATH}
          DOC "The LLVM installation that provides libclang and clang")

find_program(CLUNK_CLANG clang PATHS "${CLUNK_LLVM_ROOT}/bin" NO_DEFAULT_PATH
             DOC "The clang that clunkcc preprocesses with")
find_library(CLUNK_LIBCLANG clang PATHS "${CLUNK_LLVM_ROOT}" PATH_SUFFIXES lib lib64
             NO_DEFAULT_PATH)

if(CLUNK_CLANG)
    execute_process(COMMAND "${CLUNK_CLANG}" -dumpversion
                    OUTPUT_VARIABLE LibClang_VERSION OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibClang
    REQUIRED_VARS CLUNK_LIBCLANG CLUNK_CLANG CLUNK_LLVM_ROOT
    VERSION_VAR LibClang_VERSION
    REASON_FAILURE_MESSAGE "Run tools/install-packages, or set CLUNK_LLVM_ROOT.")

if(LibClang_FOUND AND NOT TARGET LibClang::LibClang)
    add_library(LibClang::LibClang UNKNOWN IMPORTED)
    set_target_properties(LibClang::LibClang PROPERTIES
        IMPORTED_LOCATION "${CLUNK_LIBCLANG}"
        INTERFACE_INCLUDE_DIRECTORIES "${CLUNK_LLVM_ROOT}/include")
endif()
