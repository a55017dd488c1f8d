// CUB's device-wide calls behind a C interface, for `gpu-ops`. As in CUB, a call without scratch memory
// only writes how much it needs. Each gives a cudaError_t.

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

// `slices` has the inputs and then the outputs.
#define CALL(name) \
    extern "C" int name(void *scratch, size_t *bytes, void *const *slices, int len, cudaStream_t stream)

CALL(cub_sum) {
    return cub::DeviceReduce::Sum(scratch, *bytes, (const float *)slices[0], (float *)slices[1], len, stream);
}

CALL(cub_exclusive_sum) {
    return cub::DeviceScan::ExclusiveSum(scratch, *bytes, (const float *)slices[0], (float *)slices[1], len, stream);
}

CALL(cub_sort) {
    return cub::DeviceRadixSort::SortKeys(
        scratch, *bytes, (const unsigned *)slices[0], (unsigned *)slices[1], len, 0, 32, stream);
}

CALL(cub_sort_by_key) {
    return cub::DeviceRadixSort::SortPairs(
        scratch, *bytes, (const unsigned *)slices[0], (unsigned *)slices[2], (const unsigned *)slices[1],
        (unsigned *)slices[3], len, 0, 32, stream);
}
