/* What is known of every group, after an all-core flag or a poll. */
#include "machine/internal.h"

#include <stdlib.h>

Remote *remote_new(Machine *machine) {
    Remote *remote = calloc(1, sizeof *remote + (size_t)machine->config.blocks * sizeof(Clock));
    if (remote) remote->next = atomic_exchange(&machine->remotes, remote);
    return remote;
}

static void join_groups(const Machine *machine, Remote *into, const Remote *other) {
    for (int64_t block = 0; block < machine->config.blocks; block++)
        clock_join(&into->groups[block], &other->groups[block]);
}

/* Before it learns something that is only presumed. */
static bool keep_sure(Machine *machine, Remote *remote) {
    if (!remote->sure && (remote->sure = remote_new(machine)))
        join_groups(machine, remote->sure, remote);
    return remote->sure;
}

bool remote_join(Machine *machine, Remote *into, const Remote *other) {
    if (other->sure && !keep_sure(machine, into)) return false;
    if (into->sure) join_groups(machine, into->sure, remote_sure(other));
    join_groups(machine, into, other);
    return true;
}

bool remote_join_local(Machine *machine, Remote *into, int64_t block, const Token *token) {
    if (token->presumes && !keep_sure(machine, into)) return false;
    if (into->sure) clock_join(&into->sure->groups[block], token_sure(token));
    clock_join(&into->groups[block], &token->local);
    return true;
}

static bool groups_cover(const Machine *machine, const Remote *a, const Remote *b) {
    bool behind = false;
    for (int64_t block = 0; block < machine->config.blocks && !behind; block++)
        for (int lane = 0; lane < GROUP_LANES; lane++)
            behind |= a->groups[block].at[lane] < b->groups[block].at[lane];
    return !behind;
}

bool remote_covers(const Machine *machine, const Remote *a, const Remote *b) {
    return groups_cover(machine, a, b) &&
           (!a->sure || groups_cover(machine, a->sure, remote_sure(b)));
}

Token remote_token(const Remote *remote, int64_t block) {
    return (Token){remote->groups[block], remote, .presumes = remote->sure,
                   .sure = remote_sure(remote)->groups[block]};
}
