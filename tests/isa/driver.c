/* Runs test programs as launches of one block, for as long as standard input lasts.
 *
 *   request                          reply
 *   option NAME VALUE                access STEP PIPE MEMORY KIND START RUN [COUNT PITCH]...
 *   image MEMORY BYTES, the bytes    loaded VALUE
 *   step LINE (see steps.h)          finding CODE SEVERITY MESSAGE
 *   garbage MEMORY BYTES, the marks  image MEMORY BYTES, the bytes
 *   run cube|vector|mix [CORE]       garbage MEMORY BYTES, the tags
 *                                    status NUMBER
 *
 * An image is one buffer at the bottom of its memory. If anything above it has changed, the whole
 * memory comes back. In a mixed launch one core runs the steps, counting from the cube as 0, and
 * UB1 is the UB of the second vector core. With an argument, the program lists the instructions'
 * fields instead.
 */
#include "steps.h"

#include "check/checks.h"
#include "check/undefined.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_STEPS = 64, LINE_BYTES = 1024, FRESH_BYTE = 0xFF };

typedef struct {
    uint8_t *bytes;
    int64_t size;
} Image;

enum { SECOND_UB = MEMORY_COUNT, IMAGE_COUNT };

static Image images[IMAGE_COUNT];
static Image
    garbage[IMAGE_COUNT]; /* if given, which bytes count as never written; then, as undefined */
static cv_ref buffers[MEMORY_COUNT];
static char steps[MOST_STEPS][LINE_BYTES];
static int step_count, running_step, running_index;

static const char *image_name(int image) {
    return image == SECOND_UB ? "UB1" : memory_name((cv_memory)image);
}

/* NULL if the launch has no such memory. */
static Memory *image_memory(Group *group, int image) {
    bool in_ub = image == CV_UB || image == SECOND_UB;
    int index = in_ub ? (group->core_count > 1) + (image == SECOND_UB) : 0;
    if (index >= group->core_count) return NULL;
    return group->cores[index].state.memories[in_ub ? CV_UB : image];
}

static void print_accesses(Core *core, int slot, const Event *event) {
    (void)slot;
    for (const Access *at = event->accesses; at < event->accesses + event->count; at++) {
        const Operand *operand = at->operand;
        bool second = operand->second_ub || (operand->memory == CV_UB && core->index == 2);
        printf("access %d %d %s %d %lld %lld", running_step, (int)event->work->pipe,
               image_name(second ? SECOND_UB : (int)operand->memory), (int)at->kind,
               (long long)at->bytes.start, (long long)at->bytes.run_bytes);
        for (int i = 0; i < at->bytes.rank; i++)
            printf(" %lld %lld", (long long)at->bytes.strides[i].count,
                   (long long)at->bytes.strides[i].pitch_bytes);
        printf("\n");
    }
}

static void take_back(Image *image, const Memory *memory) {
    const uint8_t *rest = memory->bytes + image->size;
    size_t rest_bytes = (size_t)(memory->capacity_bytes - image->size);
    if (rest_bytes && (*rest != FRESH_BYTE || memcmp(rest, rest + 1, rest_bytes - 1) != 0)) {
        free(image->bytes);
        image->size = memory->capacity_bytes;
        image->bytes = malloc((size_t)image->size);
    }
    require(image->bytes, "no memory");
    memcpy(image->bytes, memory->bytes, (size_t)image->size);
}

static Tags *image_tags(Group *group, int image) {
    if (image != CV_GM) return image_memory(group, image) ? image_memory(group, image)->tags : NULL;
    const MachineConfig *config = &group->machine->config;
    for (int slot = 0; slot < config->observer_count; slot++)
        if (config->observers[slot] == &check_undefined)
            return ((LaunchTags *)group->machine->observed[slot])->tensors->own.tags;
    return NULL;
}

static void give_tags(Tags *tags, const Image *marks) {
    tags_define(tags, 0, tags->size);
    tags_open(tags, 0, marks->size);
    for (int64_t at = 0; at < marks->size; at++)
        tags->bytes[at] = marks->bytes[at] ? TAG_UNWRITTEN : TAG_DEFINED;
}

static void take_tags(Image *marks, Tags *tags) {
    tags_open(tags, 0, marks->size);
    memcpy(marks->bytes, tags->bytes, (size_t)marks->size);
}

#define AGAIN "again " /* before a step that has the line of the one before it */

static void kernel(const void *args) {
    (void)args;
    if (current_core()->index != running_index) return;
    /* A launch has no way to take an observer, and with one block nothing else reads the list. */
    static const Observer printer = {.declared = print_accesses};
    MachineConfig *config = &current_core()->group->machine->config;
    config->observers[config->observer_count++] = &printer;
    machine_list_hooks(current_core()->group->machine);

    Group *group = current_core()->group;
    for (int m = CV_UB; m < IMAGE_COUNT; m++) {
        if (image_tags(group, m)) give_tags(image_tags(group, m), &garbage[m]);
        if (!images[m].bytes) continue;
        if (m <= CV_FB) buffers[m] = cv_alloc(image_name(m), m, CV_UINT8, images[m].size);
        Memory *memory = image_memory(group, m);
        if (!memory) continue;
        memcpy(memory->bytes, images[m].bytes, (size_t)images[m].size);
        memory->stale_bytes = images[m].size;
    }
    cv_site site = {"step", 0};
    for (running_step = 0; running_step < step_count; running_step++) {
        bool is_again = !strncmp(steps[running_step], AGAIN, strlen(AGAIN));
        if (!is_again) site.line = running_step + 1;
        step_run(steps[running_step] + (is_again ? strlen(AGAIN) : 0), site, buffers);
        cv_barrier(CV_PIPE_ALL);
    }
    for (int m = CV_UB; m < IMAGE_COUNT; m++)
        if (images[m].bytes && image_memory(group, m))
            take_back(&images[m], image_memory(group, m));
    for (int m = CV_GM; m < IMAGE_COUNT; m++)
        if (garbage[m].bytes && image_tags(group, m)) take_tags(&garbage[m], image_tags(group, m));
}

static void hand_over(const char *word, int memory, Image *image) {
    if (!image->bytes) return;
    printf("%s %s %lld\n", word, image_name(memory), (long long)image->size);
    fwrite(image->bytes, 1, (size_t)image->size, stdout);
    free(image->bytes);
    *image = (Image){0};
}

static void run(cv_launch *launch, cv_cores cores) {
    memset(buffers, 0, sizeof buffers);
    buffers[CV_GM] = cv_output(launch, "GM", images[CV_GM].bytes, CV_UINT8, 1, images[CV_GM].size);
    cv_launch_set(launch, "ignore", "layout"); /* pitches are drawn at random */
    cv_launch_set(launch, "ignore", "leftover-state");
    cv_launch_set(launch, "fill", "nan");
    cv_launch_set(launch, "threads", "1");
    cv_status status = cv_launch_run(launch, kernel, NULL, cores, 1);
    const cv_finding *finding;
    for (size_t i = 0; (finding = cv_launch_finding(launch, i)); i++)
        if (!strstr(finding->message, "GM is never written"))
            printf("finding %s %s %s\n", finding->code, finding->severity, finding->message);
    for (int m = CV_GM; m < IMAGE_COUNT; m++) {
        hand_over("image", m, &images[m]);
        hand_over("garbage", m, &garbage[m]);
    }
    printf("status %d\n", (int)status);
    fflush(stdout);
    step_count = 0;
}

static void read_image(Image *image, const char *size) {
    image->size = strtoll(size, NULL, 10);
    image->bytes = malloc((size_t)image->size);
    require(image->bytes && fread(image->bytes, (size_t)image->size, 1, stdin), "a short image");
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) return steps_list(), 0;
    cv_launch *launch = cv_launch_new("test");
    for (char line[LINE_BYTES]; fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = '\0';
        char *rest = line;
        const char *command = strsep(&rest, " ");
        require(rest, command);
        if (!strcmp(command, "step")) {
            require(step_count < MOST_STEPS, "too many steps");
            snprintf(steps[step_count++], LINE_BYTES, "%s", rest);
            continue;
        }
        const char *name = strsep(&rest, " ");
        if (!strcmp(command, "option")) {
            cv_launch_set(launch, name, rest);
        } else if ((!strcmp(command, "image") || !strcmp(command, "garbage")) && rest) {
            Image *all = strcmp(command, "image") ? garbage : images;
            read_image(&all[strcmp(name, "UB1") ? (int)memory_named(name) : SECOND_UB], rest);
        } else {
            require(!strcmp(command, "run"), command);
            running_index = rest ? (int)strtol(rest, NULL, 10) : 0;
            run(launch, rest ? CV_MIX : strcmp(name, "cube") ? CV_VECTOR : CV_CUBE);
            cv_launch_free(launch);
            launch = cv_launch_new("test");
        }
    }
    cv_launch_free(launch);
    return 0;
}
