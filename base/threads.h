/* The start of OpenMP's threads. */
#ifndef GRAVANE_BASE_THREADS_H
#define GRAVANE_BASE_THREADS_H

/*
 * Call it before a parallel region of so many threads that may be a process's first. Linux can
 * start a thread on its parent's core, where the two then spin for each other for milliseconds.
 */
void gvn_threads_start(int threads);

#endif
