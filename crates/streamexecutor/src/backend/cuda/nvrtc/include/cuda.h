// What device code takes from <cuda.h>, where the toolkit's is not installed.
#pragma once
#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION CUDART_VERSION
