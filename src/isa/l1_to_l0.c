/* A window of an NZ tile in L1 to an operand of Mmad. On the chip this is the image load with a
 * 1 x 1 filter, or a plain 2D load where the order of the fractals stays.
 *
 * The operand is rows by k: the window itself, or its transpose. L0B keeps its fractals column
 * after column, and so does L0A where it is NZ; as ZZ it keeps them row after row. Each is written
 * whole, and what lies past the window in it is unspecified. */
#include "isa/tile.h"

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
    NzTile tile;
    int64_t row_fractals, k_blocks; /* of the operand */
} Shape;

static Shape shape_of(const Work *work) {
    const FIELDS *f = &work->fields.l1_to_l0;
    const Operand *src = &work->operands[SRC];
    int64_t bits = dtype_bits(src->dtype);
    int64_t tile_rows = f->tile_rows ? f->tile_rows : round_up(f->rows, FRACTAL_ROWS);
    return (Shape){{src->stream.at, tile_rows * BLOCK_BYTES, f->rows, f->cols, bits},
                   ceil_div(f->transpose ? f->cols : f->rows, FRACTAL_ROWS),
                   ceil_div((f->transpose ? f->rows : f->cols) * bits, BLOCK_BITS)};
}

static bool decode(Decoder *decoder) {
    const FIELDS *f = &decoder->work->fields.l1_to_l0;
    const Operand *dst = &decoder->work->operands[DST];
    const Operand *src = &decoder->work->operands[SRC];
    if (!take_path(decoder, TRANSFER_OPERAND, src) || !need_same_dtype(decoder, dst, src))
        return false;
    if (src->dtype == CV_INT4) return refuse(decoder, CODE_UNSUPPORTED, "int4 is not modelled");
    if (f->tile_rows % FRACTAL_ROWS)
        return refuse(decoder, CODE_INVALID_ARGUMENT,
                      "tile_rows is %lld, which is not a multiple of 16", (long long)f->tile_rows);
    return need_dtype(decoder, src, FRACTAL_DTYPES);
}

static void footprint(const Work *work, AccessList *list) {
    const FIELDS *f = &work->fields.l1_to_l0;
    if (!f->rows || !f->cols) return;
    Shape shape = shape_of(work);
    TileLines columns = {ceil_div(f->cols * shape.tile.bits, BLOCK_BITS), f->rows * BLOCK_BYTES,
                         .pitch_bytes = shape.tile.column_pitch_bytes};
    add_runs(list, &work->operands[SRC], ACCESS_READ, columns.run_bytes, columns.count,
             columns.pitch_bytes);
    set_lines(list, &work->operands[SRC], columns);
    add_access(list, &work->operands[DST], ACCESS_WRITE, 0,
               shape.row_fractals * shape.k_blocks * FRACTAL_BYTES);
}

static void effect(const Work *work, Executor *executor) {
    Shape shape = shape_of(work);
    const NzTile *tile = &shape.tile;
    bool by_rows = work->operands[DST].memory == CV_L0A && !work->architecture->l0a_is_nz;
    bool transposes = work->fields.l1_to_l0.transpose;
    int64_t together = by_rows || transposes ? 1 : shape.row_fractals;
    for (int64_t k = 0; k < shape.k_blocks; k++) {
        for (int64_t row = 0; row < shape.row_fractals; row += together) {
            uint8_t *to =
                work->operands[DST].stream.at +
                (by_rows ? row * shape.k_blocks + k : k * shape.row_fractals + row) * FRACTAL_BYTES;
            if (transposes)
                transpose_fractal(executor->compute, to, tile, row, k);
            else
                executor->compute->copy_blocks(
                    to, BLOCK_BYTES, tile->at + k * tile->column_pitch_bytes + row * FRACTAL_BYTES,
                    BLOCK_BYTES, together * FRACTAL_ROWS);
        }
    }
}

static void follow(Flowing *flowing) {
    follow_fractals(flowing, flowing->work->fields.l1_to_l0.transpose);
}

FAMILY(l1_to_l0, NO_TRAITS, follow, cost_of_transfer);
