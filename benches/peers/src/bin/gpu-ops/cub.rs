//! Sums, scans and sorts beside CUB.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use libloading::Library;
use peers::Result;
use streamexecutor::bytemuck::Pod;
use streamexecutor::{ArgList, Device, DeviceMemory, RawHandle, Stream};
use streamexecutor_ops::Ops;

use crate::table::{Side, Table, Times, ensure};

type Function =
    unsafe extern "C" fn(*mut c_void, &mut usize, *const RawHandle, c_int, RawHandle) -> c_int;

/// One of CUB's calls, with its memory.
struct Cub<'a, T> {
    function: Function,
    inputs: &'a [DeviceMemory<T>],
    outputs: Vec<DeviceMemory<T>>,
    scratch: DeviceMemory<u8>,
}

fn status(code: c_int) -> Result {
    ensure(code == 0, || format!("CUB returned the CUDA error {code}"))
}

fn outputs<T: Pod>(device: &Device, expected: &[Vec<T>]) -> Result<Vec<DeviceMemory<T>>> {
    expected.iter().map(|values| Ok(device.zeros(values.len())?)).collect()
}

impl<T: Pod> Cub<'_, T> {
    fn queue(&mut self, stream: &Stream) -> Result {
        let (mut list, mut bytes, len) = (ArgList::new(), self.scratch.len(), self.inputs[0].len());
        list.in_out(&mut self.scratch);
        self.inputs.iter().for_each(|input| _ = list.input(input));
        self.outputs.iter_mut().for_each(|output| _ = list.in_out(output));
        status(stream.with_raw_handles(&list, |queue, slices| {
            let starts = Vec::from_iter(slices.iter().map(|slice| slice.handle));
            // SAFETY: these are whole allocations, of the number and lengths that the function takes.
            unsafe {
                (self.function)(starts[0].as_ptr(), &mut bytes, &starts[1], len as c_int, queue)
            }
        })?)
    }
}

/// Our call of the same inputs and outputs.
type Ours<T> =
    fn(&Stream, &[DeviceMemory<T>], &mut [DeviceMemory<T>]) -> streamexecutor::Result<()>;

fn measure<T: Pod + PartialEq>(
    table: &Table,
    cub: Option<(&Library, &str)>,
    (inputs, expected): (&[Vec<T>], &[Vec<T>]),
    ours: Ours<T>,
) -> Result<Times> {
    let (device, len) = (&table.device, c_int::try_from(inputs[0].len())?);
    let inputs = inputs
        .iter()
        .map(|values| device.upload(values))
        .collect::<streamexecutor::Result<Vec<_>>>()?;
    let start = |(library, name): (&Library, &str)| -> Result<Cub<'_, T>> {
        // SAFETY: that is the type of each function of `cub.cu`.
        let (function, mut bytes) = (*unsafe { library.get::<Function>(name) }?, 0);
        let none = [RawHandle::NULL; 4];
        // SAFETY: without scratch memory, it only writes the size.
        status(device.with_context(|| unsafe {
            function(null_mut(), &mut bytes, none.as_ptr(), len, none[0])
        })?)?;
        Ok(Cub {
            function,
            inputs: &inputs,
            outputs: outputs(device, expected)?,
            scratch: device.alloc(bytes.max(1))?,
        })
    };
    let (mut cub, mut own) = (cub.map(start).transpose()?, outputs(device, expected)?);
    let mut peer = cub.as_mut().map(|cub| |stream: &Stream| cub.queue(stream));
    let peer = peer.as_mut().map(|peer| peer as Side<'_>);
    let times = table.time(&mut |stream| Ok(ours(stream, &inputs, &mut own)?), peer)?;
    for (side, outputs) in [("our", own)].into_iter().chain(cub.map(|cub| ("CUB's", cub.outputs))) {
        for (output, expected) in outputs.iter().zip(expected) {
            ensure(output.to_vec()? == *expected, || format!("{side} result is wrong"))?;
        }
    }
    Ok(times)
}

pub fn compare(table: &mut Table, file: Option<&str>) -> Result {
    // SAFETY: the user names the build of `cub.cu`. CUDA's runtime in it must stay until the exit.
    let library = file
        .map(|file| unsafe { Library::new(file) })
        .transpose()?
        .map(|it| &*Box::leak(Box::new(it)));
    if library.is_none() {
        println!("no CUB: no build of cub.cu was named");
    }
    let cub = |name| library.map(|library| (library, name));
    let mut random = fastrand::Rng::with_seed(1);

    for len in if table.is_small { vec![3001] } else { vec![1 << 20, 1 << 26] } {
        // Their sums are small whole numbers, and so exact in any order.
        let x = [Vec::from_iter((0..len).map(|_| f32::from(random.i8(-3..=3))))];
        let sums = x[0].iter().scan(0.0, |sum, x| Some(std::mem::replace(sum, *sum + x)));
        let (sums, total) = ([sums.collect()], [vec![x[0].iter().sum()]]);
        table.row(&format!("sum of {len} f32"), "CUB", |table| {
            measure(table, cub("cub_sum"), (&x, &total), |stream, x, out| {
                stream.sum(&x[0], &mut out[0]).map(drop)
            })
        });
        table.row(&format!("exclusive_sum of {len} f32"), "CUB", |table| {
            measure(table, cub("cub_exclusive_sum"), (&x, &sums), |stream, x, out| {
                stream.exclusive_sum(&x[0], &mut out[0]).map(drop)
            })
        });
    }

    // CUB sorts from one slice into another, so our time includes the copy.
    for len in if table.is_small { vec![1001] } else { vec![1 << 20, 1 << 24] } {
        let given: [Vec<u32>; 2] = [(0..len).map(|_| random.u32(..)).collect(), (0..len).collect()];
        let mut pairs = Vec::from_iter(given[0].iter().copied().zip(0..len));
        pairs.sort_unstable();
        let sorted: [Vec<u32>; 2] = <(_, _)>::from_iter(pairs).into();
        table.row(&format!("copy and sort of {len} u32"), "CUB", |table| {
            measure(table, cub("cub_sort"), (&given[..1], &sorted[..1]), |stream, x, out| {
                stream.copy(&x[0], &mut out[0])?.sort(&mut out[0]).map(drop)
            })
        });
        table.row(&format!("copy and sort of {len} pairs"), "CUB", |table| {
            measure(table, cub("cub_sort_by_key"), (&given, &sorted), |stream, x, out| {
                let [keys, values] = out else { unreachable!("there are two outputs") };
                stream
                    .copy(&x[0], &mut *keys)?
                    .copy(&x[1], &mut *values)?
                    .sort_by_key(keys, values)
                    .map(drop)
            })
        });
    }
    Ok(())
}
