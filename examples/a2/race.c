/* A kernel with a race, on purpose: y = 2x, tile by tile. Every value comes out right here, and on
 * a chip they nearly always would. But nothing stops the next load from overwriting a tile that
 * the multiplication is still reading.
 *
 *     cubevec run examples/a2/race.c          reports it
 *     cubevec run examples/a2/race.c fixed    adds the missing event
 */
#include <cubevec/kernel.h>

#include <stdio.h>
#include <string.h>

enum { BLOCKS = 4, TILES = 8, TILE = 2048, COUNT = BLOCKS * TILES * TILE };

typedef struct {
    cv_ref x, y;
    bool fixed;
} Args;

static void twice(const void *arguments) {
    const Args *args = arguments;
    cv_slots tiles = cv_alloc_slots("tiles", CV_UB, CV_FLOAT, TILE, 2);
    cv_slots out = cv_alloc_slots("out", CV_UB, CV_FLOAT, TILE, 2);
    cv_event loaded = cv_new_event(CV_PIPE_MTE2, CV_PIPE_V, 2);
    cv_event computed = cv_new_event(CV_PIPE_V, CV_PIPE_MTE3, 2);
    cv_event tile_free = cv_new_preset_event(CV_PIPE_V, CV_PIPE_MTE2, 2);
    cv_event out_free = cv_new_preset_event(CV_PIPE_MTE3, CV_PIPE_V, 2);

    for (int64_t t = 0; t < TILES; t++) {
        int64_t start = (cv_block() * TILES + t) * TILE;
        if (args->fixed) cv_wait(tile_free);
        cv_copy(cv_slot(tiles, t), cv_at(args->x, start), 1, TILE / 8);
        cv_set(loaded);

        cv_wait(loaded);
        cv_wait(out_free);
        cv_muls(cv_slot(out, t), cv_slot(tiles, t), 2, cv_count(TILE));
        if (args->fixed) cv_set(tile_free);
        cv_set(computed);

        cv_wait(computed);
        cv_copy(cv_at(args->y, start), cv_slot(out, t), 1, TILE / 8);
        cv_set(out_free);
    }
}

int main(int argc, char **argv) {
    static float x[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; i++) x[i] = (float)i;

    cv_launch *launch = cv_launch_new("twice");
    Args args = {
        cv_input(launch, "x", x, CV_FLOAT, 1, COUNT),
        cv_output(launch, "y", y, CV_FLOAT, 1, COUNT),
        argc > 1 && strcmp(argv[1], "fixed") == 0,
    };
    cv_status status = cv_launch_run(launch, twice, &args, CV_VECTOR, BLOCKS);
    cv_launch_free(launch);

    int wrong = 0;
    for (int i = 0; i < COUNT; i++) wrong += y[i] != 2 * x[i];
    printf("twice: %d of %d values wrong\n", wrong, COUNT);
    return status != CV_OK || wrong;
}
