/* An NZ tile in L1 to an operand of Mmad, as a few load2d.
 *
 * NZ keeps fractal (r, c) at c * tile fractals + r. L0A wants the fractals of a by rows of m, and
 * L0B those of b by rows of k. So the destination takes the source's fractals either column after
 * column, as they lie, or row after row.
 */
#include "runtime/runtime.h"

#include "base/math.h"

enum { MOST_REPEATS = 255 };

static bool check(Core *core, const cv_tile_load *load, cv_memory *memory) {
    Fault *fault = core_fault(core);
    const CoreState *state = core_state(core);
    if (!core_check_ref(state, &load->dst, "dst", fault) ||
        !core_check_ref(state, &load->src, "src", fault))
        return false;
    *memory = core_buffer(state, load->dst.buffer)->memory;
    cv_memory from = core_buffer(state, load->src.buffer)->memory;
    if (from != CV_L1 || (*memory != CV_L0A && *memory != CV_L0B))
        return fault_set(fault, CODE_NO_SUCH_PATH, "l1_to_l0 moves L1 to L0A or L0B, not %s to %s",
                         memory_name(from), memory_name(*memory));
    if (load->rows < 0 || load->cols < 0 || load->rows > UINT16_MAX || load->cols > UINT16_MAX)
        return fault_set(fault, CODE_FIELD_RANGE, "l1_to_l0: a window cannot be %lld x %lld",
                         (long long)load->rows, (long long)load->cols);
    if (load->tile_rows && (load->tile_rows < load->rows || load->tile_rows % FRACTAL_ROWS ||
                            load->tile_rows > UINT16_MAX))
        return fault_set(fault, CODE_INVALID_ARGUMENT,
                         "l1_to_l0: tile_rows is %lld; it must be a multiple of 16, and at least "
                         "the %lld rows loaded",
                         (long long)load->tile_rows, (long long)load->rows);
    if (!load->transpose || dtype_bits(load->src.dtype) == 16) return true;
    fault_set(fault, CODE_UNSUPPORTED, "l1_to_l0 transposes only 16-bit types, not %s",
              dtype_name(load->src.dtype));
    return fault_hint(fault, "use load_transposed");
}

void load_tile(Core *core, cv_site site, const cv_tile_load *load) {
    cv_memory memory = CV_GM;
    if (!check(core, load, &memory)) {
        core_refuse(core, site);
        return;
    }
    int64_t rows = ceil_div(load->rows, FRACTAL_ROWS);
    int64_t columns = ceil_div(load->cols * dtype_bits(load->src.dtype) / 8, BLOCK_BYTES);
    int64_t tile = load->tile_rows ? load->tile_rows / FRACTAL_ROWS : rows;
    bool by_rows = (memory == CV_L0A) != load->transpose;
    int64_t loads = by_rows ? rows : columns;
    int64_t repeats = by_rows ? columns : rows;
    if (!by_rows && tile == rows && rows * columns <= MOST_REPEATS) {
        repeats *= loads;
        loads = 1;
    }
    for (int64_t i = 0; i < loads && repeats; i++) {
        core_draft(core, site)->load2d = (cv_load2d_fields){
            .dst = ref_moved_bytes(load->dst, i * repeats * FRACTAL_BYTES),
            .src = ref_moved_bytes(load->src, (by_rows ? i : i * tile) * FRACTAL_BYTES),
            .repeats = repeats,
            .src_stride_fractals = by_rows ? tile : 1,
            .transpose = load->transpose,
        };
        core_issue(core, &family_load2d);
    }
}
