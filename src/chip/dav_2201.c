/* The architecture of a2 and a3, as the vendor's Ascend C manual gives it. */
#include "chip/chip.h"

#include "base/vec.h"

static const Path paths[] = {
    {TRANSFER_BLOCKS, CV_GM, CV_UB, SIDE_VECTOR, CV_PIPE_MTE2},
    {TRANSFER_BLOCKS, CV_UB, CV_GM, SIDE_VECTOR, CV_PIPE_MTE3},
    {TRANSFER_BLOCKS, CV_UB, CV_UB, SIDE_VECTOR, CV_PIPE_V},
    {TRANSFER_BLOCKS, CV_GM, CV_L1, SIDE_CUBE, CV_PIPE_MTE2},
    {TRANSFER_BLOCKS, CV_L1, CV_GM, SIDE_CUBE, CV_PIPE_MTE3},
    {TRANSFER_PADDED, CV_GM, CV_UB, SIDE_VECTOR, CV_PIPE_MTE2},
    {TRANSFER_PADDED, CV_UB, CV_GM, SIDE_VECTOR, CV_PIPE_MTE3},
    {TRANSFER_ND2NZ, CV_GM, CV_L1, SIDE_CUBE, CV_PIPE_MTE2},
    {TRANSFER_FILL, CV_L1, CV_L1, SIDE_CUBE, CV_PIPE_MTE2},
    {TRANSFER_FILL, CV_L0A, CV_L0A, SIDE_CUBE, CV_PIPE_MTE1},
    {TRANSFER_FILL, CV_L0B, CV_L0B, SIDE_CUBE, CV_PIPE_MTE1},
    {TRANSFER_FRACTALS, CV_L1, CV_L0A, SIDE_CUBE, CV_PIPE_MTE1},
    {TRANSFER_FRACTALS, CV_L1, CV_L0B, SIDE_CUBE, CV_PIPE_MTE1},
    {TRANSFER_FRACTALS, CV_GM, CV_L0A, SIDE_CUBE, CV_PIPE_MTE2},
    {TRANSFER_FRACTALS, CV_GM, CV_L0B, SIDE_CUBE, CV_PIPE_MTE2},
    {TRANSFER_FRACTALS, CV_GM, CV_L1, SIDE_CUBE, CV_PIPE_MTE2},
    {TRANSFER_OPERAND, CV_L1, CV_L0A, SIDE_CUBE, CV_PIPE_MTE1},
    {TRANSFER_OPERAND, CV_L1, CV_L0B, SIDE_CUBE, CV_PIPE_MTE1},
    {TRANSFER_TRANSPOSED, CV_L1, CV_L0A, SIDE_CUBE, CV_PIPE_MTE1},
    {TRANSFER_TRANSPOSED, CV_L1, CV_L0B, SIDE_CUBE, CV_PIPE_MTE1},
    {TRANSFER_BIAS, CV_L1, CV_BT, SIDE_CUBE, CV_PIPE_MTE1},
    {TRANSFER_QUANT, CV_L1, CV_FB, SIDE_CUBE, CV_PIPE_FIX},
    {TRANSFER_FIXPIPE, CV_L0C, CV_GM, SIDE_CUBE, CV_PIPE_FIX},
    {TRANSFER_FIXPIPE, CV_L0C, CV_L1, SIDE_CUBE, CV_PIPE_FIX},
};

/* clang-format off */
const Architecture dav_2201 = {
    .name = "dav-2201",
    .capacity_bytes = {
        [CV_UB] = 192 << 10, [CV_L1] = 512 << 10, [CV_L0A] = 64 << 10, [CV_L0B] = 64 << 10,
        [CV_L0C] = 128 << 10, [CV_BT] = 1 << 10, [CV_FB] = 2 << 10,
    },
    .rates = &dav_2201_rates,
    .l2_bytes = 192 << 20,
    .core_stack = {32 << 10, 16 << 10, 32 << 10, 192 << 10, 0},
    .withheld_ub_bytes = 256,
    .alignment_bytes = {
        [CV_GM] = 1, [CV_UB] = 32, [CV_L1] = 32, [CV_L0A] = 512, [CV_L0B] = 512, [CV_L0C] = 64,
        [CV_BT] = 64, [CV_FB] = 128,
    },
    .limits = {
        [LIMIT_8_BITS] = UINT8_MAX,
        [LIMIT_16_BITS] = UINT16_MAX,
        [LIMIT_32_BITS] = UINT32_MAX,
        [LIMIT_BURSTS] = 4095,
        [LIMIT_BURST_BYTES] = (1 << 21) - 1,
        [LIMIT_GM_GAP] = UINT32_MAX,
        [LIMIT_UB_GAP] = UINT32_MAX,
        [LIMIT_ND_COLUMNS] = UINT16_MAX,
        [LIMIT_ND_PITCH] = UINT16_MAX,
        [LIMIT_NZ_EXTENT] = 16384,
        [LIMIT_FILL] = 32767,
        [LIMIT_MATRIX] = 4095,
        [LIMIT_MATRIX_STRIDE_ROWS] = 512 * 16,
        [LIMIT_RESULT_STRIDE] = UINT16_MAX,
        [LIMIT_CALL_BYTES] = 4096,
    },
    .paths = paths,
    .path_count = COUNT_OF(paths),
    .pipes = {
        [SIDE_CUBE] = PIPE(S) | PIPE(M) | PIPE(MTE1) | PIPE(MTE2) | PIPE(MTE3) | PIPE(FIX),
        [SIDE_VECTOR] = PIPE(S) | PIPE(V) | PIPE(MTE2) | PIPE(MTE3),
    },
    /* The cube's pairs with S are in the vendor's headers, though not in its manual. A flag from
     * V or FIX to itself is a barrier. */
    .flag_targets = {
        [SIDE_CUBE] = {
            [CV_PIPE_S] = PIPE(MTE2) | PIPE(MTE3),
            [CV_PIPE_M] = PIPE(S) | PIPE(MTE1) | PIPE(MTE2) | PIPE(FIX),
            [CV_PIPE_MTE1] = PIPE(M) | PIPE(MTE2) | PIPE(MTE3) | PIPE(FIX),
            [CV_PIPE_MTE2] = PIPE(S) | PIPE(M) | PIPE(MTE1) | PIPE(MTE3) | PIPE(FIX),
            [CV_PIPE_MTE3] = PIPE(S) | PIPE(MTE1) | PIPE(MTE2),
            [CV_PIPE_FIX] = PIPE(S) | PIPE(M) | PIPE(MTE1) | PIPE(MTE2) | PIPE(MTE3) | PIPE(FIX),
        },
        [SIDE_VECTOR] = {
            [CV_PIPE_S] = PIPE(V) | PIPE(MTE2) | PIPE(MTE3),
            [CV_PIPE_V] = PIPE(S) | PIPE(V) | PIPE(MTE2) | PIPE(MTE3),
            [CV_PIPE_MTE2] = PIPE(S) | PIPE(V) | PIPE(MTE3),
            [CV_PIPE_MTE3] = PIPE(S) | PIPE(V) | PIPE(MTE2),
        },
    },
    .queue_depth = {[CV_PIPE_M] = 32, [CV_PIPE_MTE1] = 32},
    .cross_flag_depth = 15,
    .ordered_mmad_tiles = 10,
    .quant_shifts = true,
    .hf32_fraction_bits = 11,
    .result_stride_unit_rows = 16,
    .bias_unit_bytes = 64,
    .quant_unit_bytes = 128,
    .dtypes = REAL_DTYPES | INTEGER_DTYPES,
    .mmad_dtypes = REAL_DTYPES | DTYPE(CV_INT8),
    .bias_dtypes = DTYPE(CV_HALF) | DTYPE(CV_FLOAT),
    .quant_targets = {
        [CV_FLOAT] = DTYPE(CV_INT8) | DTYPE(CV_UINT8),
        [CV_INT32] = DTYPE(CV_INT8) | DTYPE(CV_UINT8) | DTYPE(CV_HALF),
    },
    .cast_targets = {
        [CV_HALF] = DTYPE(CV_FLOAT) | DTYPE(CV_INT4) | DTYPE(CV_INT8) | DTYPE(CV_UINT8) |
                    DTYPE(CV_INT16) | DTYPE(CV_INT32),
        [CV_BF16] = DTYPE(CV_FLOAT) | DTYPE(CV_INT32),
        [CV_FLOAT] = REAL_DTYPES | DTYPE(CV_INT16) | DTYPE(CV_INT32) | DTYPE(CV_INT64),
        [CV_INT4] = DTYPE(CV_HALF),
        [CV_INT8] = DTYPE(CV_HALF),
        [CV_UINT8] = DTYPE(CV_HALF),
        [CV_INT16] = DTYPE(CV_HALF) | DTYPE(CV_FLOAT),
        [CV_INT32] = DTYPE(CV_HALF) | DTYPE(CV_FLOAT) | DTYPE(CV_INT16) | DTYPE(CV_INT64),
        [CV_INT64] = DTYPE(CV_FLOAT) | DTYPE(CV_INT32),
    },
};
/* clang-format on */
