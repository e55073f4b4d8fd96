/*
 * Gravane over MPI ranks, in libgravane-mpi. docs/scaling.md has the methods.
 *
 * Every call is collective over its communicator, and uses MPI only from the calling thread. If it
 * fails on any rank it fails on all, with that rank's status and message.
 */
#ifndef GRAVANE_MPI_H
#define GRAVANE_MPI_H

#include <gravane/gravane.h>

#include <mpi.h>

/** Gives all ranks the status and message of the lowest one whose `status` is a failure. */
GVN_API gvn_status gvn_mpi_agree(MPI_Comm ranks, gvn_status status, gvn_error *error);

/**
 * As gvn_context_open, but the ranks of one machine take turns in choosing from a list of devices,
 * or from those that "auto", "cuda" or "opencl" could mean. Unless `threads` is set, ranks that may
 * use the same cores divide them.
 */
GVN_API gvn_status gvn_mpi_context_open(MPI_Comm ranks, const gvn_context_options *options,
                                        gvn_context **context, gvn_error *error);

/**
 * As gvn_gram_write, with the blocks shared out by cost. Every rank passes the same graphs and
 * options. Only rank 0 uses `target` and sets `layout`.
 */
GVN_API gvn_status gvn_mpi_gram_write(MPI_Comm ranks, gvn_context *context, const gvn_graphs *rows,
                                      const gvn_graphs *columns,
                                      const gvn_graph_kernel_options *options,
                                      const gvn_gram_target *target, gvn_gram_layout *layout,
                                      gvn_error *error);

/**
 * As gvn_detector_update, on this rank's box of a field, which may be empty. Each rank has a
 * detector with the same options, and gets the scores of its own blocks. `origin` is the box's
 * first cell, with a number for each axis of space; NULL stands for zeros.
 */
GVN_API gvn_status gvn_mpi_detector_update(MPI_Comm ranks, gvn_context *context,
                                           gvn_detector *detector, const gvn_array *field,
                                           const int64_t *origin, const gvn_scores **scores,
                                           gvn_error *error);

/** gvn_mpi_context_open with a Fortran communicator, for the module gravane_mpi. */
GVN_API gvn_status gvn_mpi_context_open_fortran(MPI_Fint ranks, const gvn_context_options *options,
                                                gvn_context **context, gvn_error *error);

/** gvn_mpi_detector_update with a Fortran communicator. */
GVN_API gvn_status gvn_mpi_detector_update_fortran(MPI_Fint ranks, gvn_context *context,
                                                   gvn_detector *detector, const gvn_array *field,
                                                   const int64_t *origin, const gvn_scores **scores,
                                                   gvn_error *error);

#endif
