/* The architecture of a5 and a5pr, as the vendor's Ascend C manual gives it. */
#include "chip/chip.h"

#include "base/vec.h"

static const Path paths[] = {
    {TRANSFER_BLOCKS, CV_GM, CV_UB, SIDE_VECTOR, CV_PIPE_MTE2},
    {TRANSFER_BLOCKS, CV_UB, CV_GM, SIDE_VECTOR, CV_PIPE_MTE3},
    {TRANSFER_BLOCKS, CV_UB, CV_UB, SIDE_VECTOR, CV_PIPE_V},
    {TRANSFER_BLOCKS, CV_UB, CV_L1, SIDE_VECTOR, CV_PIPE_MTE3},
    {TRANSFER_BLOCKS, CV_GM, CV_L1, SIDE_CUBE, CV_PIPE_MTE2},
    {TRANSFER_PADDED, CV_GM, CV_UB, SIDE_VECTOR, CV_PIPE_MTE2},
    {TRANSFER_PADDED, CV_UB, CV_GM, SIDE_VECTOR, CV_PIPE_MTE3},
    {TRANSFER_ND2NZ, CV_GM, CV_L1, SIDE_CUBE, CV_PIPE_MTE2},
    {TRANSFER_ND2NZ, CV_UB, CV_L1, SIDE_VECTOR, CV_PIPE_MTE3},
    {TRANSFER_FILL, CV_L1, CV_L1, SIDE_CUBE, CV_PIPE_MTE2},
    {TRANSFER_FRACTALS, CV_L1, CV_L0A, SIDE_CUBE, CV_PIPE_MTE1},
    {TRANSFER_FRACTALS, CV_L1, CV_L0B, SIDE_CUBE, CV_PIPE_MTE1},
    {TRANSFER_FRACTALS, CV_GM, CV_L1, SIDE_CUBE, CV_PIPE_MTE2},
    {TRANSFER_OPERAND, CV_L1, CV_L0A, SIDE_CUBE, CV_PIPE_MTE1},
    {TRANSFER_OPERAND, CV_L1, CV_L0B, SIDE_CUBE, CV_PIPE_MTE1},
    {TRANSFER_TRANSPOSED, CV_L1, CV_L0B, SIDE_CUBE, CV_PIPE_MTE1},
    {TRANSFER_BIAS, CV_L1, CV_BT, SIDE_CUBE, CV_PIPE_MTE1},
    {TRANSFER_FIXPIPE, CV_L0C, CV_GM, SIDE_CUBE, CV_PIPE_FIX},
    {TRANSFER_FIXPIPE, CV_L0C, CV_L1, SIDE_CUBE, CV_PIPE_FIX},
    {TRANSFER_FIXPIPE, CV_L0C, CV_UB, SIDE_CUBE, CV_PIPE_FIX},
};

/* clang-format off */
const Architecture dav_3510 = {
    .name = "dav-3510",
    .capacity_bytes = {
        [CV_UB] = 256 << 10, [CV_L1] = 512 << 10, [CV_L0A] = 64 << 10, [CV_L0B] = 64 << 10,
        [CV_L0C] = 256 << 10, [CV_BT] = 4 << 10, [CV_FB] = 4 << 10, [CV_L0A_MX] = 4 << 10,
        [CV_L0B_MX] = 4 << 10,
    },
    .alignment_bytes = {
        [CV_GM] = 1, [CV_UB] = 32, [CV_L1] = 32, [CV_L0A] = 512, [CV_L0B] = 512, [CV_L0C] = 64,
        [CV_BT] = 64, [CV_FB] = 128, [CV_L0A_MX] = 32, [CV_L0B_MX] = 32,
    },
    .limits = {
        [LIMIT_8_BITS] = UINT8_MAX,
        [LIMIT_16_BITS] = UINT16_MAX,
        [LIMIT_32_BITS] = UINT32_MAX,
        [LIMIT_BURSTS] = 4095,
        [LIMIT_BURST_BYTES] = (1 << 21) - 1,
        [LIMIT_ND_COLUMNS] = (1 << 21) - 1,
        [LIMIT_ND_PITCH] = (1LL << 40) - 1,
        [LIMIT_NZ_EXTENT] = 16384,
        [LIMIT_FILL] = 32767,
        [LIMIT_MATRIX] = 4095,
        [LIMIT_MATRIX_STRIDE_KIB] = 512,
        [LIMIT_RESULT_STRIDE] = UINT32_MAX,
        [LIMIT_CALL_BYTES] = 4096,
    },
    .paths = paths,
    .path_count = COUNT_OF(paths),
    .pipes = {
        [SIDE_CUBE] = PIPE(S) | PIPE(M) | PIPE(MTE1) | PIPE(MTE2) | PIPE(FIX),
        [SIDE_VECTOR] = PIPE(S) | PIPE(V) | PIPE(MTE2) | PIPE(MTE3),
    },
    .flag_targets = {
        [SIDE_CUBE] = {
            [CV_PIPE_S] = PIPE(MTE2),
            [CV_PIPE_M] = PIPE(S) | PIPE(MTE1) | PIPE(MTE2) | PIPE(FIX),
            [CV_PIPE_MTE1] = PIPE(M) | PIPE(MTE2) | PIPE(FIX),
            [CV_PIPE_MTE2] = PIPE(S) | PIPE(M) | PIPE(MTE1) | PIPE(FIX),
            [CV_PIPE_FIX] = PIPE(S) | PIPE(M) | PIPE(MTE1) | PIPE(MTE2) | PIPE(FIX),
        },
        [SIDE_VECTOR] = {
            [CV_PIPE_S] = PIPE(V) | PIPE(MTE2) | PIPE(MTE3),
            [CV_PIPE_V] = PIPE(S) | PIPE(V) | PIPE(MTE2) | PIPE(MTE3),
            [CV_PIPE_MTE2] = PIPE(S) | PIPE(V) | PIPE(MTE3),
            [CV_PIPE_MTE3] = PIPE(S) | PIPE(V) | PIPE(MTE2),
        },
    },
    .ordered_pipes = PIPE(V),
    .cross_flag_depth = 15,
    .waits_hold_one_pipe = true,
    .has_cross_mode_4 = true,
    .buffer_locks = 32,
    .ordered_mmad_tiles = 10,
    .sides_share_memory = true,
    .has_registers = true,
    .l0a_is_nz = true,
    .can_disable_gemv = true,
    .has_dn = true,
    .l1_takes_any_result = true,
    .hf32_fraction_bits = 10,
    .dtypes = ALL_DTYPES,
    .mmad_dtypes = REAL_DTYPES | DTYPE(CV_INT8) | FP8_DTYPES,
    .mx_dtypes = DTYPE(CV_E4M3) | DTYPE(CV_E5M2) | FP4_DTYPES,
    .quant_targets = {
        [CV_FLOAT] = DTYPE(CV_INT8) | DTYPE(CV_UINT8) | DTYPE(CV_E4M3) | DTYPE(CV_HIF8) | REAL_DTYPES,
        [CV_INT32] = DTYPE(CV_INT8) | DTYPE(CV_UINT8) | DTYPE(CV_HALF) | DTYPE(CV_BF16),
    },
    .cast_targets = {
        [CV_HALF] = DTYPE(CV_FLOAT) | DTYPE(CV_BF16) | DTYPE(CV_HIF8) | DTYPE(CV_INT4) |
                    DTYPE(CV_INT8) | DTYPE(CV_UINT8) | DTYPE(CV_INT16) | DTYPE(CV_INT32),
        [CV_BF16] = DTYPE(CV_FLOAT) | DTYPE(CV_HALF) | DTYPE(CV_INT32) | DTYPE(CV_E8M0) |
                    FP4_DTYPES,
        [CV_FLOAT] = REAL_DTYPES | FP8_DTYPES | DTYPE(CV_INT16) | DTYPE(CV_INT32) | DTYPE(CV_INT64),
        [CV_INT4] = DTYPE(CV_HALF) | DTYPE(CV_BF16) | DTYPE(CV_INT16),
        [CV_INT8] = DTYPE(CV_HALF) | DTYPE(CV_INT16) | DTYPE(CV_INT32),
        [CV_UINT8] = DTYPE(CV_HALF) | DTYPE(CV_UINT16) | DTYPE(CV_UINT32),
        [CV_INT16] = DTYPE(CV_HALF) | DTYPE(CV_FLOAT) | DTYPE(CV_INT4) | DTYPE(CV_UINT8) |
                     DTYPE(CV_INT32) | DTYPE(CV_UINT32),
        [CV_UINT16] = DTYPE(CV_UINT8) | DTYPE(CV_UINT32),
        [CV_INT32] = DTYPE(CV_HALF) | DTYPE(CV_FLOAT) | DTYPE(CV_UINT8) | DTYPE(CV_INT16) |
                     DTYPE(CV_UINT16) | DTYPE(CV_INT64),
        [CV_UINT32] = DTYPE(CV_UINT8) | DTYPE(CV_INT16) | DTYPE(CV_UINT16),
        [CV_INT64] = DTYPE(CV_FLOAT) | DTYPE(CV_INT32),
        [CV_E4M3] = DTYPE(CV_FLOAT),
        [CV_E5M2] = DTYPE(CV_FLOAT),
        [CV_HIF8] = DTYPE(CV_FLOAT) | DTYPE(CV_HALF),
        [CV_E8M0] = DTYPE(CV_BF16),
        [CV_E2M1] = DTYPE(CV_BF16),
        [CV_E1M2] = DTYPE(CV_BF16),
    },
};
/* clang-format on */
