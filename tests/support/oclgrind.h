/* The OpenCL back end, as the runs under Oclgrind need it. */
#ifndef GRAVANE_TESTS_SUPPORT_OCLGRIND_H
#define GRAVANE_TESTS_SUPPORT_OCLGRIND_H

#include "backends/backend.h"

/* Opens the first OpenCL device. */
gvn_status test_open_oclgrind(const gvn_context_options *options, gvn_context **context,
                              gvn_error *error);

#endif
