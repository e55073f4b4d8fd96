/* The progress bar, and the signals that end the command. */
#ifndef GRAVANE_CLI_TERMINAL_H
#define GRAVANE_CLI_TERMINAL_H

#include <gravane/core.h>

/* Draws on standard error, once a task has lasted long enough to be worth it. */
gvn_progress_callback progress_show;

/* Wipes the bar, if there is one. A signal handler may call it. */
void progress_clear(void);

/* From now on Ctrl-C, SIGTERM and SIGHUP tidy up before they end the process. */
void interrupt_install(void);

/* Names the file that tidying up removes, or none. The text must last until the next call. */
void interrupt_removes(const char *path);

/* Adds a second file, until the next interrupt_removes. */
void interrupt_removes_too(const char *path);

#endif
