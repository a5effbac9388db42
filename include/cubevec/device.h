/* Kernels that work by address, as Ascend C's do.
 *
 * The process has one device. Its memory is allocated ahead of any launch, and a kernel gets plain
 * pointers into it, which cv_global turns into references. Every function here may be called from
 * any thread.
 */
#ifndef CUBEVEC_DEVICE_H
#define CUBEVEC_DEVICE_H

#include <cubevec/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- On the host ---- */

/* Aligned to 4096 bytes; NULL if there is no memory. As the vendor's runtime does, it rounds the
 * size up to 32 bytes and adds 32 more, so an access to those is only a warning. It holds the
 * fill, and the host may use it through the pointer. */
CV_API void *cv_device_alloc(size_t bytes);
/* Waits for running launches. False unless this is the start of an allocation. */
CV_API bool cv_device_free(void *start);
/* Whether the address is in an allocation or just past its end, and if so in which. */
CV_API bool cv_device_find(const void *address, void **start, size_t *bytes);
/* The same, also for an address that has just left one. */
CV_API bool cv_device_find_near_(const void *address, void **start, size_t *bytes);

/* The name of the chip that CUBEVEC_OPTIONS gives, or else the latest that was preferred, or a2. */
CV_API const char *cv_device_chip(void);
/* False if there is no such chip. */
CV_API bool cv_device_prefer_chip(const char *name);

/* A kernel's parameter, which gives its name to the allocation that it points into. */
typedef struct cv_parameter {
    const char *name;
    const void *address;
} cv_parameter;

typedef struct cv_device_launch {
    const char *name;
    cv_kernel *kernel;
    const void *args;
    cv_cores cores;
    int64_t blocks;
    /* What the kernel was compiled for. CUBEVEC_OPTIONS may name another chip of that design. */
    const char *chip;
    bool no_auto_sync;
    const cv_parameter *parameters;
    size_t parameter_count;
    void *workspace;          /* the system workspace, if the caller has given one */
    int64_t dynamic_ub_bytes; /* see cv_array_at */
    cv_site site;             /* of the kernel */
    bool cores_inferred;      /* `cores` is a guess */
    cv_site call_site;
    /* Unless it is 0, the launch goes to that stream of ACL, which may keep a copy of `args`.
     * The kernel may then use no other memory of the host's, apart from constants. */
    size_t args_bytes;
    const void *stream;
} cv_device_launch;

/* Runs to the end, writes what the kernel printed to standard output, and prints its findings.
 * As with the vendor's headers, what belongs to the other kind of core is skipped. */
CV_API cv_status cv_device_run(const cv_device_launch *launch);

/* ---- In a kernel ---- */

CV_API bool cv_in_kernel(void);

/* Device memory, from this address on. Any other address gives a reference whose use is a fault. */
CV_API cv_ref cv_global(const void *address, cv_dtype dtype);

/* A buffer at a fixed address of an on-chip memory, which may overlap others. */
#define cv_place(...) cv_place_at(CV_HERE, __VA_ARGS__)
CV_API cv_ref cv_place_at(cv_site site, const char *name, cv_memory memory, cv_dtype dtype,
                          int64_t address_bytes, int64_t elements);

/* A buffer taken from the top of its memory, once for each key. With 0 bytes it is the launch's
 * dynamic UB, which starts at the bottom. */
CV_API cv_ref cv_array_at(cv_site site, const void *key, const char *name, cv_memory memory,
                          int64_t bytes);

typedef struct cv_location {
    cv_memory memory;
    int64_t address_bytes; /* within an on-chip memory, or a global tensor */
    int64_t room_bytes;    /* from there to the end of the buffer */
} cv_location;

/* All zeros for a reference that is not sound. */
CV_API cv_location cv_locate(cv_ref ref);

/* Where the bytes are on the host, or their on-chip address if this core cannot reach them.
 * In C, accesses through the pointer are checked only after cv_will_read or cv_will_write. */
CV_API void *cv_address(cv_ref ref);
/* The inverse, for on-chip memory. A small number is an address within `memory`. */
CV_API cv_ref cv_local(cv_memory memory, const void *address, cv_dtype dtype);

/* Like cv_call, but the core waits until pipe V is free, and the function gets `args` itself. */
#define cv_call_inline(...) cv_call_inline_at(CV_HERE, __VA_ARGS__)
CV_API void cv_call_inline_at(cv_site site, void (*function)(const void *args), const void *args);

/* ---- Private: for the Ascend C headers, which have ascendc.h too ---- */

/* Ends the kernel with an error finding of this code, such as "unsupported". Outside a kernel the
 * caller cannot go on either, so it says why and ends the process. */
CV_API void cv_fail_(cv_site site, const char *code, const char *format, ...)
    __attribute__((format(printf, 3, 4), noreturn));

CV_API extern __thread int64_t cv_block_;
CV_API extern __thread int64_t cv_blocks_;
/* Generated code notes each statement here, and the calls that it makes are put there. */
CV_API extern __thread const cv_site *cv_statement_;

/* The configuration of the innermost <<<>>> that this thread is evaluating. */
CV_API void **cv_configuration_(void);
/* Reports a launch that cannot be made. */
CV_API void cv_device_refuse_(cv_site site, const char *kernel, const char *message);

/* A kernel that can be launched by name: this symbol of its library. */
#define CV_ENTRY_SYMBOL_ "cv_entry_%s_"
typedef struct cv_entry_ {
    void (*launch)(uint32_t blocks, void *stream, const void *const *values);
    size_t parameters;
    const size_t *parameter_bytes;
} cv_entry_;

/* The first part of a kernel's workspace, which the vendor's library keeps for itself. */
enum { CV_SYSTEM_WORKSPACE_BYTES_ = 16 << 20 };

CV_API uint64_t cv_cast_bits_(cv_dtype to, cv_dtype from, uint64_t bits, cv_round round);

/* A buffer with a NULL name takes the one that is known for its line. */
typedef struct cv_line_name_ {
    const char *file;
    int line;
    const char *name;
} cv_line_name_;
CV_API void cv_name_lines_(const cv_line_name_ *names, size_t count);

/* An argument of a kernel's printf. */
typedef enum cv_print_kind_ {
    CV_PRINT_SIGNED_,
    CV_PRINT_UNSIGNED_,
    CV_PRINT_REAL_,
    CV_PRINT_POINTER_
} cv_print_kind_;

typedef struct cv_print_value_ {
    cv_print_kind_ kind;
    uint8_t bytes;
    union {
        uint64_t whole;
        double real;
        const void *pointer;
    };
} cv_print_value_;
CV_API void cv_print_(const char *format, const cv_print_value_ *values, size_t count);
CV_API void cv_assert_failed_(cv_site site, const char *expression, const char *format,
                              const cv_print_value_ *values, size_t count)
    __attribute__((noreturn));
CV_API void cv_dump_(cv_site site, cv_ref ref, uint32_t label, int64_t elements,
                     const uint32_t *shape, int rank);

#ifdef __cplusplus
}
#endif
#endif
