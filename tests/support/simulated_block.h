// One block of a GPU's threads, as coroutines. It defines the functions of cuda/kernels/device.h.
#pragma once

#include <stddef.h>

// Every thread calls `kernel`. Their shared memory starts as NaNs.
void simulated_block_run(void (*kernel)(void *context), void *context, size_t shared_bytes);
