#include "cli/terminal.h"

#include "bench/cases/support.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define PATIENCE_SECONDS 0.3
#define REDRAW_SECONDS 0.1

static atomic_bool bar_is_shown;
static const char *_Atomic doomed_paths[2];

static void format_time_left(char *text, size_t size, double seconds) {
    long whole = lround(ceil(fmin(seconds, 1e9)));
    if (whole >= 3600)
        snprintf(text, size, "%ld h %02ld min left", whole / 3600, whole / 60 % 60);
    else if (whole >= 60)
        snprintf(text, size, "%ld min %02ld s left", whole / 60, whole % 60);
    else
        snprintf(text, size, "%ld s left", whole);
}

static void draw(const char *task, double done, const char *time_left) {
    static const char full[] = "########################", empty[] = "........................";
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    int width = (int)strlen(full), filled = (int)(done * width);
    char line[160];
    snprintf(line, sizeof line, "%s [%.*s%.*s] %3d%%  %s", task, filled, full, width - filled,
             empty, (int)(100 * done), time_left);
    bar_is_shown = true;
    /* A line that wraps could not be drawn over. */
    fprintf(stderr, "\r%.*s\033[K", window.ws_col > 0 ? window.ws_col - 1 : 79, line);
}

bool progress_show(void *data, const char *task, double done) {
    static double previous = INFINITY, first_done, first_time, next_draw;
    (void)data;
    double now = clock_seconds();
    if (done < previous) {
        first_done = 0;
        next_draw = now + PATIENCE_SECONDS;
    }
    /* The pace is measured from the first step's end, since that step also compiles kernels. */
    if (first_done == 0) {
        first_done = done;
        first_time = now;
    }
    previous = done < 1 ? done : INFINITY;
    if (done >= 1) {
        progress_clear();
    } else if (now >= next_draw) {
        char time_left[48] = "";
        if (done > first_done)
            format_time_left(time_left, sizeof time_left,
                             (now - first_time) * (1 - done) / (done - first_done));
        draw(task, done, time_left);
        next_draw = now + REDRAW_SECONDS;
    }
    return true;
}

void progress_clear(void) {
    static const char wipe[] = "\r\033[K";
    if (atomic_exchange(&bar_is_shown, false) && write(STDERR_FILENO, wipe, sizeof wipe - 1) < 0)
        bar_is_shown = true;
}

/* Dying of the signal itself, not exiting, lets a shell's loop stop too. */
static void tidy_and_die(int number) {
    for (size_t index = 0; index < COUNT_OF(doomed_paths); index++) {
        const char *path = doomed_paths[index];
        if (path)
            unlink(path);
    }
    progress_clear();
    signal(number, SIG_DFL);
    raise(number);
}

void interrupt_install(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t index = 0; index < COUNT_OF(numbers); index++) {
        struct sigaction inherited;
        sigaction(numbers[index], NULL, &inherited);
        if (inherited.sa_handler != SIG_IGN) /* As under nohup. */
            sigaction(numbers[index], &(struct sigaction){.sa_handler = tidy_and_die}, NULL);
    }
    /* A file that grows past `ulimit -f` then fails to be written, as on a full disk. */
    signal(SIGXFSZ, SIG_IGN);
}

void interrupt_removes(const char *path) {
    doomed_paths[0] = path;
    doomed_paths[1] = NULL;
}

void interrupt_removes_too(const char *path) {
    doomed_paths[1] = path;
}
