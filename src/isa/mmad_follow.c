/* Takes tags through a product. An element of c is undefined if its row of a is, its column of b,
 * or what it starts from. */
#include "isa/mmad.h"

enum { MOST_EXTENT = 4096 };

/* a or b, as lines along k. */
typedef struct Factor {
    const uint8_t *values;
    const Tag *tags, *scales;
    cv_dtype dtype;
    int64_t lines, line_pitch_bytes, k_pitch_bytes, scale_pitch_bytes;
    int8_t zero_at[MOST_EXTENT]; /* by k: 1 if its defined elements are all zero, -1 if not, or 0 */
} Factor;

static int64_t block_offset(const Factor *factor, int64_t line, int64_t block) {
    return line / 16 * factor->line_pitch_bytes + block * factor->k_pitch_bytes +
           line % 16 * BLOCK_BYTES;
}

static Tagged block_at(const Factor *factor, int64_t line, int64_t block) {
    int64_t offset = block_offset(factor, line, block);
    return (Tagged){factor->values + offset, factor->tags + offset, factor->dtype};
}

static bool is_zero_at(const Follow *follow, Factor *factor, int64_t k) {
    int64_t per_block = block_elements(dtype_bits(factor->dtype));
    int8_t *known = &factor->zero_at[k];
    for (int64_t line = *known ? factor->lines : 0; line < factor->lines && *known >= 0; line++) {
        Tagged block = block_at(factor, line, k / per_block);
        if (lane_tag(follow, block, k % per_block)) continue;
        uint64_t bits = element_get(block.values, block.dtype, k % per_block);
        *known = bits && (dtype_is_integer(block.dtype) || value_to_double(block.dtype, bits) != 0)
                     ? -1
                     : 1;
    }
    if (!*known) *known = -1;
    return *known > 0;
}

static Tag scale_tag(const Factor *factor, int64_t line, int64_t k, int64_t all_k) {
    int64_t pair = line / 16 * (all_k / MX_PAIR_ELEMENTS) + k / MX_PAIR_ELEMENTS;
    return factor->scales ? factor->scales[pair * factor->scale_pitch_bytes + line % 16 * 2 +
                                           k / MX_ELEMENTS % 2]
                          : TAG_DEFINED;
}

static Tag line_tag(Follow *follow, const Factor *own, Factor *other, int64_t line, int64_t all_k) {
    int64_t per_block = block_elements(dtype_bits(own->dtype));
    Folding folding = {0};
    Tag zeroed = TAG_DEFINED;
    for (int64_t first = 0; first < all_k; first += per_block) {
        Tagged block = block_at(own, line, first / per_block);
        if (!own->scales && all_defined(block.tags, BLOCK_BYTES)) {
            folding.any_defined = true;
            continue;
        }
        bool is_more_of_it =
            folding.worst == block.tags[0] && !memcmp(block.tags, block.tags + 1, BLOCK_BYTES - 1);
        for (int64_t k = first;
             k < min64(first + per_block, all_k) && (own->scales || !is_more_of_it); k++) {
            Tag tag = lane_tag(follow, block, k - first);
            Tag scale = scale_tag(own, line, k, all_k);
            if (tag ? is_zero_at(follow, other, k) : scale && is_zero_at(follow, (Factor *)own, k))
                zeroed = tag_worse(follow, zeroed, tag_worse(follow, tag, scale));
            else
                fold_tag(follow, &folding, tag_worse(follow, tag, scale));
        }
    }
    return folding.worst                  ? folded_tag(follow, folding)
           : dtype_is_integer(own->dtype) ? TAG_DEFINED
                                          : tag_zeroed(follow, zeroed);
}

void mmad_follow(Flowing *flowing) {
    Follow *follow = &flowing->follow;
    Matmul real = mmad_job(flowing->work), tags = mmad_job(&flowing->tags);
    Factor a = {real.a,
                tags.a,
                tags.a_scales,
                real.dtype,
                real.m,
                real.a_row_pitch_bytes,
                real.a_k_pitch_bytes,
                real.a_scale_pitch_bytes,
                {0}};
    Factor b = {real.b,
                tags.b,
                tags.b_scales,
                real.b_dtype,
                real.n,
                FRACTAL_BYTES,
                ceil_div(real.n, 16) * FRACTAL_BYTES,
                BLOCK_BYTES,
                {0}};
    Tag rows[MOST_EXTENT];
    for (int64_t i = 0; i < real.m; i++) rows[i] = line_tag(follow, &a, &b, i, real.k);
    for (int64_t j = 0; j < round_up(real.n, 16); j++) {
        Tag column = line_tag(follow, &b, &a, j, real.k);
        if (tags.bias && j < real.n)
            column = tag_worse(follow, column, tag_of_bytes(follow, tags.bias + 4 * j, 4));
        Tag *at = tags.c + j / 16 * round_up(real.m, 16) * L0C_ROW_BYTES + j % 16 * 4;
        for (int64_t i = 0; i < real.m; i++, at += L0C_ROW_BYTES)
            memset(at,
                   tag_worse(follow, tag_worse(follow, rows[i], column),
                             real.accumulate ? *at : TAG_DEFINED),
                   4);
    }
}
