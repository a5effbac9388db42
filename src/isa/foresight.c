#include "isa/foresight.h"

/* A new one takes the place of the oldest. */
static Course *find_course(Foresight *foresight, int32_t line, int32_t buffer) {
    Course *courses = foresight->courses;
    for (int i = 0; i < MOST_PREFETCHES; i++)
        if (courses[i].line == line && courses[i].buffer == buffer) return &courses[i];
    Course *course = &courses[foresight->begun++ % MOST_PREFETCHES];
    *course = (Course){line, buffer, .misses = 2};
    return course;
}

/* A step outlives one miss, which is where an inner loop starts again. */
static uintptr_t follow_course(Course *course, uintptr_t start) {
    uintptr_t step_bytes = start - course->start;
    course->start = start;
    course->misses = step_bytes == course->step_bytes ? 0 : course->misses ? 2 : 1;
    if (course->misses < 2) return start + course->step_bytes;
    course->step_bytes = step_bytes;
    return start;
}

uintptr_t foresee_start(Foresight *foresight, int32_t line, int32_t buffer, uintptr_t start) {
    return follow_course(find_course(foresight, line, buffer), start);
}

void foresee_runs(Foresight *foresight, int32_t line, int32_t buffer, HostRuns runs) {
    if (runs.run_bytes * runs.count < FORESEEN_BYTES) return;
    Course *course = find_course(foresight, line, buffer);
    uintptr_t next = follow_course(course, runs.start);
    if (next == runs.start) return;
    runs.start = next;
    if (runs.pitch_bytes == runs.run_bytes) runs.run_bytes *= runs.count, runs.count = 1;
    foresight->wanted.items[course - foresight->courses] = runs;
    foresight->wanted.pending |= 1U << (course - foresight->courses);
}
