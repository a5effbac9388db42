/* The chips as data. An Architecture is what a generation's cores can do, and a Chip is one part
 * built from it. Nothing outside this folder tests which chip it runs on. */
#ifndef CHIP_CHIP_H
#define CHIP_CHIP_H

#include "base/text.h"
#include "chip/rates.h"
#include "compute/compute.h"

enum { MEMORY_COUNT = CV_L0B_MX + 1, PIPE_COUNT = CV_PIPE_ALL, FLAG_IDS = 8, CROSS_IDS = 16 };

/* The vendor keeps the other flag ids for its own use. */
enum { USER_FLAG_IDS = 6 };

/* A cube core comes with so many vector cores. */
enum { VECTORS_A_CUBE = 2 };

typedef enum Side { SIDE_CUBE, SIDE_VECTOR, SIDE_COUNT } Side;

/* A set of pipes. */
typedef uint8_t Pipes;
#define PIPE(name) ((Pipes)(1U << CV_PIPE_##name))

static inline bool pipes_have(Pipes pipes, cv_pipe pipe) {
    return (unsigned)pipe < PIPE_COUNT && (pipes >> pipe & 1);
}

/* The kinds of transfer, each with its own set of paths. */
typedef enum Transfer {
    TRANSFER_BLOCKS,
    TRANSFER_PADDED,
    TRANSFER_ND2NZ,
    TRANSFER_FILL, /* has no source: its paths run from a memory to itself */
    TRANSFER_FRACTALS,
    TRANSFER_RECTANGLE,
    TRANSFER_OPERAND,
    TRANSFER_TRANSPOSED,
    TRANSFER_SCALES,
    TRANSFER_BIAS,
    TRANSFER_QUANT,
    TRANSFER_FIXPIPE,
} Transfer;

typedef struct Path {
    Transfer transfer;
    cv_memory from, to;
    Side side;
    cv_pipe pipe;
} Path;

/* The largest values of instruction fields. */
typedef enum Limit {
    LIMIT_8_BITS,
    LIMIT_16_BITS,
    LIMIT_32_BITS,
    LIMIT_BURSTS,
    LIMIT_BURST_BYTES,
    LIMIT_GM_GAP,
    LIMIT_UB_GAP,
    LIMIT_ND_COLUMNS,
    LIMIT_ND_PITCH,
    LIMIT_NZ_EXTENT,
    LIMIT_FILL,
    LIMIT_MATRIX,
    LIMIT_MATRIX_STRIDE_ROWS,
    LIMIT_RESULT_STRIDE,
    LIMIT_CALL_BYTES,
    LIMIT_COUNT
} Limit;

/* A program may ask aclInit for another size than the default, in whole units. */
typedef struct StackSizes {
    int64_t default_bytes, unit_bytes, least_bytes, most_bytes;
    int64_t register_bytes; /* so much more may live in registers */
} StackSizes;

typedef struct Architecture {
    const char *name;
    int64_t capacity_bytes[MEMORY_COUNT];
    int64_t alignment_bytes[MEMORY_COUNT];
    int64_t l2_bytes;
    StackSizes core_stack, thread_stack;
    const Rates *rates;
    int64_t withheld_ub_bytes; /* left out of the size that host tiling code is told */
    int64_t limits[LIMIT_COUNT];
    const Path *paths;
    size_t path_count;
    Pipes pipes[SIDE_COUNT];
    Pipes flag_targets[SIDE_COUNT][PIPE_COUNT]; /* the pipes that a flag from each pipe may reach */
    int queue_depth[PIPE_COUNT];                /* 0 where none is published */
    Pipes ordered_pipes;      /* each instruction of these ends before the next starts */
    bool waits_hold_one_pipe; /* otherwise a cross-core wait holds the whole core */
    bool has_cross_mode_4;
    int buffer_locks;          /* the ids of get_buf and rls_buf */
    int cross_flag_depth;      /* the sets that a cross-core counter can hold */
    int ordered_mmad_tiles;    /* an Mmad of this many 16 x 16 tiles ends before the next begins */
    bool mmads_may_be_ordered; /* smaller ones too: TileLang relies on it, against the manual */
    bool sides_share_memory;   /* the cube reaches UB, and the vector cores L1 */
    bool has_registers;
    bool l0a_is_nz; /* and not ZZ */
    bool can_disable_gemv;
    bool has_dn;              /* column-major matrices, into L1 and out of L0C */
    bool l1_takes_any_result; /* otherwise only NZ, of less than 32 bits */
    bool quant_shifts;        /* a parameter word can shift an int32 before scaling it */
    bool has_pad_modes;       /* compact, constant_pad, and gaps that overlap the bursts */
    bool has_2d_v2;           /* the older 2D load is made from it, and loses its gap */
    bool emulates_vectors; /* instructions on UB are functions on registers, and differ a little */
    bool inits_cast_scale; /* to 1, with the other modes */
    bool inits_control;   /* hf32 and the overflow of casts are bits of CTRL, and reset with them */
    bool mdl_takes_whole; /* see cv_matmul.multi_data_load */
    bool matmul_has_relu; /* the tiled matmul; Fixpipe always has it */
    int hf32_fraction_bits;
    int result_stride_unit_rows; /* in the register that says how far apart matrices are in L0C */
    int bias_unit_bytes, quant_unit_bytes;
    Dtypes dtypes, mmad_dtypes, mx_dtypes, bias_dtypes;
    Dtypes quant_targets[DTYPE_COUNT];
    Dtypes cast_targets[DTYPE_COUNT];
} Architecture;

typedef struct Chip {
    const char *name;
    const Architecture *architecture;
    int cube_cores;
} Chip;

extern const Architecture dav_2201, dav_3510;
extern const Rates dav_2201_rates, dav_3510_rates;

/* In any letter case; NULL if there is no such chip. */
const Chip *chip_named(const char *name);
/* NULL past the last one. */
const Chip *chip_at(size_t index);

const Path *find_path(const Architecture *architecture, Transfer transfer, cv_memory from,
                      cv_memory to);

const char *memory_name(cv_memory memory);
const char *pipe_name(cv_pipe pipe);
const char *side_name(Side side);
/* Such as "V, MTE2 or MTE3". */
void pipes_describe(Text *text, Pipes pipes);

#endif
