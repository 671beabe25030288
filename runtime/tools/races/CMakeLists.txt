# Beside the library go the options with which clunkcc compiles and links for it.

# The library has a wrapper of each of these; see real.h.
set(memory_functions
    bcmp bcopy bzero explicit_bzero memccpy memchr memcmp memcpy memmove mempcpy memrchr memset
    qsort qsort_r wmemcpy wmemmove wmemset
    stpcpy strcat strchr strcmp strcpy strcspn strdup strlen strncat strncmp strncpy strndup strnlen
    strpbrk strrchr strspn strstr
    atof atoi atol atoll clock_gettime erand48 frexp frexpf frexpl gettimeofday jrand48 modf modff
    modfl nrand48 rand_r strtod strtof strtol strtold strtoll strtoul strtoull
    __isoc23_strtol __isoc23_strtoll __isoc23_strtoul __isoc23_strtoull
    fgets fputs fread fwrite pread pread64 puts pwrite pwrite64 read write)
foreach(name printf fprintf dprintf asprintf sprintf snprintf)
    list(APPEND memory_functions ${name} v${name})
endforeach()
foreach(name scanf fscanf sscanf vscanf vfscanf vsscanf)
    list(APPEND memory_functions __isoc99_${name} __isoc23_${name})
endforeach()
set(other_functions
    mmap mmap64 exit _exit _Exit _setjmp __sigsetjmp longjmp _longjmp siglongjmp __longjmp_chk
    sigaction signal __sysv_signal mtx_lock mtx_trylock mtx_timedlock mtx_unlock
    pthread_mutex_lock pthread_mutex_trylock pthread_mutex_timedlock pthread_mutex_unlock
    pthread_spin_lock pthread_spin_trylock pthread_spin_unlock
    pthread_rwlock_rdlock pthread_rwlock_tryrdlock pthread_rwlock_timedrdlock
    pthread_rwlock_wrlock pthread_rwlock_trywrlock pthread_rwlock_timedwrlock
    pthread_rwlock_unlock sem_wait sem_trywait sem_post flockfile ftrylockfile funlockfile
    pthread_once call_once)

# Calls must stay calls, and return to their own line.
list(TRANSFORM memory_functions PREPEND -fno-builtin- OUTPUT_VARIABLE common_options)
list(APPEND common_options -fsanitize=thread -fno-builtin-malloc -fno-builtin-calloc
     -fno-builtin-realloc -fno-builtin-free -fno-optimize-sibling-calls)

set(gcc_options ${common_options} --param=tsan-instrument-func-entry-exit=0 -Wno-tsan
    # Each variable has its own bytes; see variables.c.
    -fstack-reuse=none
    # No access is made that the source would not make.
    -fno-tree-loop-im -fno-hoist-adjacent-loads -fno-tree-cselim -fno-tree-pre -fno-code-hoisting
    # What a pointer leads to, and static variables, stay in memory across the hooks.
    -fno-tree-pta -fno-ipa-reference-addressable -fno-ipa-modref
    # Nor is one folded away because an unrolled iteration adds zero.
    --param=max-completely-peel-times=0
    # Different lines keep different code.
    -fno-tree-tail-merge -fno-crossjumping -fno-ipa-icf -fno-tree-sink -fno-partial-inlining)

set(clang_options ${common_options} -fno-sanitize-link-runtime -fno-sanitize-thread-func-entry-exit
    -Xclang -disable-lifetime-markers -mllvm -capture-tracking-max-uses-to-explore=0
    -mllvm -enable-tail-merge=0 -mllvm -simplifycfg-hoist-common=0
    -mllvm -simplifycfg-sink-common=0 -mllvm -tsan-instrument-read-before-write
    -fno-unroll-loops -fdebug-default-version=4)

set(link_options ${memory_functions} ${other_functions})
list(TRANSFORM link_options PREPEND -Wl,--wrap=)
foreach(pattern clunk_races_* __tsan_* __cilksan_* __wrap_*)
    list(APPEND link_options -Wl,--export-dynamic-symbol=${pattern})
endforeach()
list(APPEND link_options -lbacktrace -Wl,--push-state,--as-needed -latomic -Wl,--pop-state)

set(folder "${PROJECT_BINARY_DIR}/lib/clunk-races")
foreach(name gcc_options clang_options link_options)
    list(JOIN ${name} " " ${name})
endforeach()
# As specs, they follow the user's options, and do not make gcc link ThreadSanitizer's library.
file(CONFIGURE OUTPUT "${folder}/gcc.specs" CONTENT "*cc1_options:\n+ ${gcc_options}\n\n")
file(CONFIGURE OUTPUT "${folder}/clang.cfg" CONTENT "${clang_options}\n")
file(CONFIGURE OUTPUT "${folder}/link.options" CONTENT "${link_options}\n")
if(CLUNK_INSTALL)
    install(DIRECTORY "${folder}" DESTINATION lib)
endif()

target_compile_options(clunk-races PRIVATE "-idirafter${Backtrace_HEADER_DIR}" -fno-builtin-malloc
                       -foptimize-sibling-calls -U_FORTIFY_SOURCE -fno-stack-protector)
# C++ may throw through pthread_once.
set_source_files_properties(once.c TARGET_DIRECTORY clunk-races
                            PROPERTIES COMPILE_OPTIONS -fexceptions)
# Its widest atomics are meant to call libatomic.
target_compile_options(clunk-races PRIVATE $<$<C_COMPILER_ID:Clang>:-Wno-atomic-alignment>)
