// What device code takes from <cuda.h>, where the toolkit's is not installed.
#pragma once
#include <streamexecutor/stdint.h>
#include <streamexecutor/stdlib.h>

#define CUDA_VERSION CUDART_VERSION
