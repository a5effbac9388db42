/* fault_cases NAME fault|twin: runs one case, and prints its status, y and the report as JSON. */
#include "case.h"

#include <stdio.h>
#include <string.h>

static struct Entry {
    const char *name;
    cv_kernel *kernel;
    cv_cores cores;
    int64_t blocks;
} entries[512];
static int entry_count;

void add_case(const char *name, cv_kernel *kernel, cv_cores cores, int64_t blocks) {
    entries[entry_count++] = (struct Entry){name, kernel, cores, blocks};
}

static void run(const struct Entry *entry, bool fault) {
    static float x[N * N], y[N * N];
    for (int i = 0; i < N * N; i++) x[i] = (float)(i + 1);
    cv_launch *launch = cv_launch_new(entry->name);
    Case t = {.fault = fault};
    t.x = cv_input(launch, "x", x, CV_FLOAT, N, N);
    t.y = cv_output(launch, "y", y, CV_FLOAT, N, N);
    t.alias = cv_output(launch, "alias", y + N, CV_FLOAT, N - 1, N);
    t.workspace = cv_workspace(launch, "workspace", CV_FLOAT, N, N);
    cv_status status = cv_launch_run(launch, entry->kernel, &t, entry->cores, entry->blocks);
    printf("{\"status\": %d, \"y\": \"", (int)status);
    for (int i = 0; i < N * N; i++) printf("%.9g ", y[i]);
    printf("\", \"report\": %s}\n", cv_launch_json(launch));
    cv_launch_free(launch);
}

int main(int argc, char **argv) {
    for (int i = 0; i < entry_count && argc == 3; i++) {
        if (strcmp(entries[i].name, argv[1]) != 0) continue;
        run(&entries[i], strcmp(argv[2], "fault") == 0);
        return 0;
    }
    return 2;
}
