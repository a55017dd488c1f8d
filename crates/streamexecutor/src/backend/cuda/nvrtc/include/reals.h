// The limits of IEEE 754 binary32 and binary64, under GCC's names. Unlike those of <float.h>, these
// are there without being asked for.
#pragma once
#define __FLT_RADIX__ 2
#define __FLT_EVAL_METHOD__ 0
#define __FLT_MANT_DIG__ 24
#define __FLT_DIG__ 6
#define __FLT_MIN_EXP__ (-125)
#define __FLT_MAX_EXP__ 128
#define __FLT_MIN_10_EXP__ (-37)
#define __FLT_MAX_10_EXP__ 38
#define __FLT_EPSILON__ 1.1920928955078125e-7F
#define __FLT_MIN__ 1.17549435082228750797e-38F
#define __FLT_MAX__ 3.40282346638528859812e+38F
#define __DBL_MANT_DIG__ 53
#define __DBL_DIG__ 15
#define __DBL_MIN_EXP__ (-1021)
#define __DBL_MAX_EXP__ 1024
#define __DBL_MIN_10_EXP__ (-307)
#define __DBL_MAX_10_EXP__ 308
#define __DBL_EPSILON__ 2.22044604925031308085e-16
#define __DBL_MIN__ 2.22507385850720138309e-308
#define __DBL_MAX__ 1.79769313486231570815e+308
#define __FLT_DENORM_MIN__ 1.40129846432481707092e-45F
#define __DBL_DENORM_MIN__ 4.94065645841246544177e-324
#define __FLT_DECIMAL_DIG__ 9
#define __DBL_DECIMAL_DIG__ 17
