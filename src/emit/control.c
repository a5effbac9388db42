/* Lists of statements: loops, branches, prints, and the scalar pipe's loads and stores. */
#include "emit/writer.h"

static bool assigns(const Statement *list, Reg reg) {
    for (; list; list = list->next)
        if ((list->kind == DO_SCALAR && list->r[0] == reg) || assigns(list->body, reg)) return true;
    return false;
}

/* A range is settled when its loop starts, whatever the body does to the Vars that gave it. */
static Value loop_bound(Writer *w, const Statement *loop, Reg reg, const char *wanted) {
    Value value = value_of(w, reg);
    cv_dtype dtype = register_of(w->program, reg)->dtype;
    if (!(DTYPE(dtype) & SIGNED_DTYPES))
        value = compute_value(w, SCALAR_COPY, CV_INT64, dtype, value, (Value){0}, false);
    if (w->variables[reg].writes < 2 || !assigns(loop->body, reg)) return value;
    const char *name = new_name(w, w->routine, wanted, false);
    write_line(w, "const int64_t %s = %s;", name, value_text(w, value, BINDS_LOOSELY, false));
    return named_value(name, CV_INT64);
}

static const char *loop_test(Writer *w, const char *name, Value stop, Value step) {
    const char *end = value_text(w, stop, BINDS_SUM, false);
    Value fall = scaled_value(step, -1);
    if (is_positive(&step) || is_positive(&fall))
        return FORMAT(w, "%s %c %s", name, is_positive(&step) ? '<' : '>', end);
    return FORMAT(w, "%s > 0 ? %s < %s : %s > %s", value_text(w, step, BINDS_SUM, false), name, end,
                  name, end);
}

/* In a vector function, the vendor's compiler makes a hardware loop only of this form. */
static bool counts_in_16_bits(const Writer *w, Reg reg, const Value range[3]) {
    return w->function && w->variables[reg].writes == 1 && !w->variables[reg].hoisted &&
           is_constant(&range[0], 0) && !range[1].count && range[1].constant >= 0 &&
           range[1].constant <= UINT16_MAX && is_constant(&range[2], 1);
}

static void write_loop(Writer *w, const Statement *loop) {
    Reg reg = loop->r[0];
    Value range[] = {value_of(w, loop->r[1]), loop_bound(w, loop, loop->r[2], "stop"),
                     loop_bound(w, loop, loop->r[3], "step")};
    if (!w->names->variables[reg]) w->names->variables[reg] = "i";
    begin_names(w);
    const char *target = assignment_target(w, reg);
    const char *name = text_of(w, reg);
    if (counts_in_16_bits(w, reg, range)) target = FORMAT(w, "uint16_t %s", name);
    const char *advance =
        is_constant(&range[2], 1)
            ? FORMAT(w, "++%s", name)
            : FORMAT(w, "%s += %s", name, value_text(w, range[2], BINDS_LOOSELY, false));
    open_block(w, FORMAT(w, "for (%s = %s; %s; %s)", target,
                         value_text(w, range[0], BINDS_LOOSELY, false),
                         loop_test(w, name, range[1], range[2]), advance));
    write_statements(w, loop->body);
    close_block(w);
    end_names(w);
}

/* The `if` that has just ended, so that the next can be its `else`. */
typedef struct {
    const Line *end;
    const char *negation;
} Previous;

static Previous write_if(Writer *w, const Statement *statement, Previous previous) {
    Value test = value_of(w, statement->r[0]);
    if (!test.count) {
        if (test.constant) write_statements(w, statement->body);
        return (Previous){0};
    }
    const char *text = value_text(w, test, BINDS_LOOSELY, false);
    Lines *body = &w->routine->body;
    Line *last = body->last;
    /* A Var that is tested as it is may have been assigned by the arm before. */
    bool is_else = previous.end && previous.end == last && strcmp(text, previous.negation) == 0 &&
                   w->variables[statement->r[0]].movable;
    if (is_else) last->text = "";
    open_block(w, is_else ? "} else" : FORMAT(w, "if (%s)", text));
    write_statements(w, statement->body);
    close_block(w);
    return is_else ? (Previous){0} : (Previous){body->last, negation_text(w, test)};
}

/* ---- sim_print, which has a statement for each word ---- */

static const char *add_word(Writer *w, const Statement *word, const char **arguments) {
    if (word->text && !strchr(word->text, '%')) return word->text;
    if (word->text) {
        *arguments = listed(w, *arguments, string_literal(w, word->text));
        return "%s";
    }
    cv_dtype dtype = register_of(w->program, word->r[0])->dtype;
    cv_dtype shown = dtype_is_real(dtype) ? CV_FLOAT : dtype == CV_UINT64 ? dtype : CV_INT64;
    Value value =
        compute_value(w, SCALAR_COPY, shown, dtype, value_of(w, word->r[0]), (Value){0}, false);
    const char *text = value_text(w, value, BINDS_LOOSELY, false);
    *arguments = listed(w, *arguments, shown == CV_INT64 ? FORMAT(w, "int64_t(%s)", text) : text);
    return shown == CV_FLOAT ? "%f" : shown == CV_INT64 ? "%ld" : "%lu";
}

/* Gives the last word. */
static const Statement *write_print(Writer *w, const Statement *word) {
    if (w->function)
        fail(w->program, CODE_UNSUPPORTED,
             "sim_print in a @vf function cannot be written as Ascend C; print before or after it");
    const char *format = FORMAT(w, "[%s %%ld]", side_name(w->side));
    const char *arguments =
        w->side == SIDE_CUBE ? FORMAT(w, "GetBlockIdx() * %d", VECTORS_A_CUBE) : "GetBlockIdx()";
    for (;; word = word->next) {
        format = FORMAT(w, "%s %s", format, add_word(w, word, &arguments));
        if (word->op & LAST_WORD) break;
    }
    write_line(w, "AscendC::printf(%s, %s);", string_literal(w, FORMAT(w, "%s\n", format)),
               arguments);
    return word;
}

/* ---- Scalar loads and stores ---- */

static void write_access(Writer *w, const Statement *statement) {
    Place place = *statement->place;
    Value bytes = value_of(w, place.offset_bytes);
    const char *index = value_text(w, divided_value(w, bytes, dtype_bytes(place.dtype)),
                                   BINDS_LOOSELY, place.tensor);
    place.offset_bytes = 0;
    const char *tensor = tensor_text(w, place, place.dtype);
    Reg reg = statement->r[0];
    if (statement->kind == DO_LOAD) {
        Value loaded = named_value(FORMAT(w, "%s.GetValue(%s)", tensor, index), place.dtype);
        cv_dtype held = register_of(w->program, reg)->dtype;
        if (dtype_is_real(held))
            loaded = compute_value(w, SCALAR_COPY, held, place.dtype, loaded, (Value){0}, false);
        if (!w->names->variables[reg]) w->names->variables[reg] = "loaded";
        write_assignment(w, reg, loaded);
    } else {
        write_line(w, "%s.SetValue(%s, %s);", tensor, index, scalar_text(w, reg, place.dtype));
        if (place.tensor)
            write_line(w,
                       "DataCacheCleanAndInvalid<%s, CacheLine::SINGLE_CACHE_LINE, "
                       "DcciDst::CACHELINE_OUT>(%s[%s]);",
                       type_name(place.dtype), tensor, index);
    }
    order_scalar_access(w, statement);
}

static void write_plain(Writer *w, const Statement *statement) {
    switch (statement->kind) {
    case DO_SCALAR: write_scalar(w, statement); break;
    case DO_IDENTITY: write_identity(w, statement); break;
    case DO_LOAD:
    case DO_STORE: write_access(w, statement); break;
    case DO_ISSUE:
        order_load(w, statement);
        write_issue(w, statement->issue);
        break;
    case DO_MASK:
    case DO_LANES: write_mask(w, statement); break;
    case DO_WITHIN:
    case DO_FITS:
    case DO_REQUIRE: break; /* source has no checks */
    case DO_REGION: write_statements(w, statement->body); break;
    case DO_BREAK: write_line(w, "break;"); break;
    case DO_CONTINUE: write_line(w, "continue;"); break;
    case DO_FUNCTION: write_function(w, statement); break;
    case DO_REGISTER: write_step(w, statement); break;
    case DO_EVENT:
    case DO_MUTEX:
    case DO_SET_FLAG:
    case DO_WAIT_FLAG:
    case DO_BARRIER:
    case DO_CLEAN:
    case DO_CROSS_SET:
    case DO_CROSS_WAIT: write_sync(w, statement); break;
    case DO_LOOP:
    case DO_IF:
    case DO_PRINT: /* write_statements has these three */
    case DO_QUICK_SCALAR:
    case DO_ROUTINE:
    case DO_TRANSFER: break; /* only the interpreter makes them */
    }
}

void write_statements(Writer *w, const Statement *list) {
    Previous previous = {0};
    for (const Statement *statement = list; statement; statement = statement->next) {
        w->program->site = statement->site;
        uint64_t loading = loading_after(w, statement, w->loading);
        if (statement->kind == DO_LOOP) {
            w->loading = loading;
            write_loop(w, statement);
        } else if (statement->kind == DO_IF) {
            previous = write_if(w, statement, previous);
        } else if (statement->kind == DO_PRINT) {
            statement = write_print(w, statement);
        } else {
            write_plain(w, statement);
        }
        w->loading = loading;
    }
}
