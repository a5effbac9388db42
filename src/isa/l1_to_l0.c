/* A window of an NZ tile in L1 to an operand of Mmad. On the chip this is the image load with a
 * 1 x 1 filter, or a plain 2D load where the order of the fractals stays.
 *
 * The operand is rows by k: the window itself, or its transpose. L0A keeps its fractals row after
 * row, and L0B column after column. Each is written whole, and what lies past the window in it is
 * unspecified. */
#include "isa/family.h"

#define FIELDS cv_l1_to_l0_fields
static const Field fields[] = {
    OPERAND(dst),
    OPERAND(src),
    COUNT(rows, 16_BITS),
    COUNT(cols, 16_BITS),
    COUNT(tile_rows, 16_BITS),
    SWITCH(transpose),
    END_OF_FIELDS,
};

typedef struct {
    int64_t size;                   /* of an element */
    int64_t row_fractals, k_blocks; /* of the operand */
    int64_t column_pitch_bytes;     /* of the tile */
} Shape;

static Shape shape_of(const Work *work) {
    const FIELDS *f = &work->fields.l1_to_l0;
    int64_t size = dtype_bytes(work->operands[SRC].dtype);
    return (Shape){size, ceil_div(f->transpose ? f->cols : f->rows, FRACTAL_ROWS),
                   ceil_div((f->transpose ? f->rows : f->cols) * size, BLOCK_BYTES),
                   (f->tile_rows ? f->tile_rows : round_up(f->rows, FRACTAL_ROWS)) * BLOCK_BYTES};
}

static bool decode(Decoder *decoder) {
    const FIELDS *f = &decoder->work->fields.l1_to_l0;
    const Operand *dst = &decoder->work->operands[DST];
    const Operand *src = &decoder->work->operands[SRC];
    if (!take_path(decoder, TRANSFER_TRANSPOSED, src) || !need_same_dtype(decoder, dst, src))
        return false;
    if (src->dtype == CV_INT4) return refuse(decoder, CODE_UNSUPPORTED, "int4 is not modelled");
    if (f->tile_rows % FRACTAL_ROWS)
        return refuse(decoder, CODE_INVALID_ARGUMENT,
                      "tile_rows is %lld, which is not a multiple of 16", (long long)f->tile_rows);
    return need_dtype(decoder, src, DTYPES_8_BIT | DTYPES_16_BIT | DTYPES_32_BIT);
}

static void footprint(const Work *work, AccessList *list) {
    const FIELDS *f = &work->fields.l1_to_l0;
    if (!f->rows || !f->cols) return;
    Shape shape = shape_of(work);
    add_runs(list, &work->operands[SRC], ACCESS_READ, f->rows * BLOCK_BYTES,
             ceil_div(f->cols * shape.size, BLOCK_BYTES), shape.column_pitch_bytes);
    add_access(list, &work->operands[DST], ACCESS_WRITE, 0,
               shape.row_fractals * shape.k_blocks * FRACTAL_BYTES);
}

/* For the types whose fractals are not square. */
static void gather_transposed(uint8_t *to, const Work *work, Shape shape, int64_t row_fractal,
                              int64_t k_block) {
    const FIELDS *f = &work->fields.l1_to_l0;
    int64_t c0 = BLOCK_BYTES / shape.size;
    int64_t rows = min64(FRACTAL_ROWS, f->cols - row_fractal * FRACTAL_ROWS);
    int64_t steps = min64(c0, f->rows - k_block * c0);
    memset(to, 0, FRACTAL_BYTES);
    for (int64_t row = 0; row < rows; row++, to += BLOCK_BYTES) {
        int64_t byte = (row_fractal * FRACTAL_ROWS + row) * shape.size;
        const uint8_t *from = work->operands[SRC].stream.at +
                              byte / BLOCK_BYTES * shape.column_pitch_bytes + byte % BLOCK_BYTES +
                              k_block * c0 * BLOCK_BYTES;
        if (shape.size == 1)
            for (int64_t i = 0; i < steps; i++) to[i] = from[i * BLOCK_BYTES];
        else
            for (int64_t i = 0; i < steps; i++) memcpy(to + 4 * i, from + i * BLOCK_BYTES, 4);
    }
}

static void effect(const Work *work, Executor *executor) {
    Shape shape = shape_of(work);
    bool by_rows = work->operands[DST].memory == CV_L0A;
    const uint8_t *src = work->operands[SRC].stream.at;
    for (int64_t k = 0; k < shape.k_blocks; k++) {
        for (int64_t row = 0; row < shape.row_fractals; row++) {
            uint8_t *to =
                work->operands[DST].stream.at +
                (by_rows ? row * shape.k_blocks + k : k * shape.row_fractals + row) * FRACTAL_BYTES;
            if (!work->fields.l1_to_l0.transpose)
                executor->compute->copy_blocks(
                    to, BLOCK_BYTES, src + k * shape.column_pitch_bytes + row * FRACTAL_BYTES,
                    BLOCK_BYTES, FRACTAL_ROWS);
            else if (shape.size == 2)
                executor->compute->transpose16(to, src + row * shape.column_pitch_bytes +
                                                       k * FRACTAL_BYTES);
            else
                gather_transposed(to, work, shape, row, k);
        }
    }
}

const Family family_l1_to_l0 = {"l1_to_l0", sizeof(FIELDS), fields,    FLOW_COPY,
                                false,      decode,         footprint, effect};
