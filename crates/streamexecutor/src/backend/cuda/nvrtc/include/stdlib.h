// What device code can use of <stdlib.h>, <stdio.h>, <string.h> and <time.h>. NVRTC declares the
// functions itself.
#pragma once
#include <streamexecutor/stddef.h>

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#ifdef __LP64__
#define RAND_MAX 2147483647
#else
#define RAND_MAX 32767
#endif

namespace std {
using ::abs;
using ::clock;
using ::clock_t;
using ::free;
using ::labs;
using ::llabs;
using ::malloc;
using ::memcpy;
using ::memset;
using ::printf;
}
