/*
 * The steps of ops.h. A lane takes four columns of a piece and walks its edges in order, four at a
 * time, so the loops need no collective, and no sum depends on the width or on how a job was cut.
 */
#include "kernels/common/no_barriers.cl"
#include "kernels/message_passing/lanes.cl"

#include "kernels/message_passing/attend.cl"
#include "kernels/message_passing/fold.cl"
#include "kernels/message_passing/map.cl"
