//! What the runtime itself costs, each as a ratio of two interleaved measurements.
//!
//! `cargo bench -p streamexecutor --bench overhead` measures the device that `Device::best` picks.
//! A word after `--` picks the rows that have it.

use std::time::Instant;

use streamexecutor::{Device, DeviceMemory, Dims, Graph, Result, Stream, kernels};

const ROUNDS: usize = 7;

type Pair = [DeviceMemory<f32>; 2];

#[kernels]
mod work {
    use streamexecutor::thread::*;

    #[kernel(block = 1)]
    pub fn count(counters: &mut [u64]) {
        counters[block_idx().x * 16] += 1;
    }

    #[kernel]
    pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
        let i = global_idx().x;
        if i < y.len() {
            y[i] += a * x[i];
        }
    }

    #[kernel]
    pub fn touch_pages(bytes: &mut [u8]) {
        bytes[global_idx().x * 4096] = 1;
    }
}

/// Times `work`, which returns how many things it did, in microseconds for each.
fn time(work: impl FnOnce() -> Result<usize>) -> Result<f64> {
    let start = Instant::now();
    let count = work()?;
    Ok(start.elapsed().as_secs_f64() * 1e6 / count as f64)
}

fn is_picked(row: &str) -> bool {
    std::env::args().skip(1).all(|word| word.starts_with('-') || row.contains(&word))
}

/// The most that the process has had resident, on Linux.
fn peak_memory() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| Some(line.strip_prefix("VmHWM:")?.trim().to_owned()))
}

/// Prints the medians of `measure(false)` and `measure(true)`.
fn compare(names: [&str; 2], mut measure: impl FnMut(bool) -> Result<f64>) -> Result<()> {
    if !is_picked(&names.concat()) {
        return Ok(());
    }
    let mut times = [Vec::new(), Vec::new()];
    for round in 0..2 * ROUNDS {
        times[round % 2].push(measure(round % 2 == 1)?);
    }
    let [base, other] = times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    });
    let [base_name, other_name] = names;
    println!(
        "{base_name:<34}{base:>10.3} µs   {other_name:<26}{other:>10.3} µs {:>8.2}×",
        other / base
    );
    Ok(())
}

/// What it adds to a kernel to take a user's vectors there and back, and what their pages cost it.
fn compare_vectors(stream: &Stream, len: usize) -> Result<()> {
    let (device, calls) = (stream.device(), (1 << 25) / len);
    let (saxpy, dims) = (device.load(work::saxpy())?, Dims::cover(len));
    let repeat = |call: &mut dyn FnMut() -> Result<()>| {
        time(|| (0..calls).try_for_each(|_| call()).map(|()| calls))
    };
    let kernel_alone = |[x, y]: &mut Pair| {
        repeat(&mut || stream.launch(&saxpy, dims, (2.0, &*x, &mut *y))?.synchronize())
    };
    let with_memory = |vectors: &mut [Vec<f32>; 2],
                       work: &mut dyn FnMut(&mut Pair) -> Result<f64>| {
        let [x, y] = std::mem::take(vectors).map(|values| DeviceMemory::from_vec(device, values));
        let mut memory = [x?, y?];
        let result = work(&mut memory);
        let [x, y] = memory.map(DeviceMemory::into_vec);
        *vectors = [x?, y?];
        result
    };
    let base = format!("saxpy on vectors of {} Mi", len >> 20);
    for way in ["with lend", "with from_vec, into_vec", "on the pool's memory"] {
        if !is_picked(&format!("{base}{way}")) {
            continue;
        }
        let mut vectors = [vec![1.0; len], vec![1.0; len]];
        let mut pooled = [device.upload(&vectors[0])?, device.zeros(len)?];
        compare([&base, way], |is_other| match way {
            _ if !is_other => with_memory(&mut vectors, &mut { kernel_alone }),
            "with lend" => repeat(&mut || {
                let [x, y] = &mut vectors;
                device.lend((&*x, y), |(x, y)| stream.launch(&saxpy, dims, (2.0, x, y)).map(drop))
            }),
            "on the pool's memory" => kernel_alone(&mut pooled),
            _ => repeat(&mut || {
                let mut launch =
                    |[x, y]: &mut Pair| stream.launch(&saxpy, dims, (2.0, &*x, y)).map(|_| 0.0);
                with_memory(&mut vectors, &mut launch).map(drop)
            }),
        })?;
        let total = (1 + 4 * ROUNDS * calls) as f32;
        assert!(
            vectors[1].iter().zip(pooled[1].to_vec()?).all(|(own, pooled)| own + pooled == total)
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    let device = Device::best()?;
    println!("{device}: {}", device.info().name);
    let (stream, other) = (device.create_stream()?, device.create_stream()?);
    let (kernel, wide) = (device.load(work::count())?, 4 * device.info().compute_units);
    let counters = device.zeros::<u64>(16 * wide)?.into_arc();
    let launched = std::cell::Cell::new(0);
    let launch =
        |on: &Stream, blocks| on.launch(&kernel, Dims::grid(blocks), (&counters,)).map(drop);
    let run = |count: usize, each: &dyn Fn(usize) -> Result<()>, launches_each: usize| {
        launched.set(launched.get() + count * launches_each);
        time(|| {
            (0..count).try_for_each(each)?;
            stream.synchronize().and(other.synchronize()).map(|()| count * launches_each)
        })
    };
    let queued = |count| run(count, &|_| launch(&stream, 1), 1);
    let record = |blocks| {
        let recording = Graph::record(&device)?;
        (0..1000).try_for_each(|_| launch(&recording, blocks))?;
        recording.finish()
    };
    let replay = |graph: &Graph| run(10, &|_| stream.replay(graph)?.synchronize(), 1000);
    let (narrow_graph, wide_graph) = (record(1)?, record(wide)?);

    if let Some(before) = peak_memory().filter(|_| is_picked("peak memory")) {
        queued(10_000_000)?;
        let after = peak_memory().unwrap_or_default();
        println!("peak memory: {before}, and after 10,000,000 queued launches {after}");
    }
    compare(["launch, 1,000 queued", "1,000,000 queued"], |many| {
        queued(if many { 1_000_000 } else { 1000 })
    })?;
    compare(["launch, 10 live buffers", "100,000 live buffers"], |many| {
        let live = (0..if many { 100_000 } else { 10 }).map(|_| stream.zeros::<u64>(1));
        let _live = live.collect::<Result<Vec<_>>>()?;
        stream.synchronize()?;
        queued(50_000)
    })?;
    compare(["launch, queued", "waited for"], |waited| match waited {
        true => run(10_000, &|_| launch(&stream, 1).and_then(|()| stream.synchronize()), 1),
        false => queued(10_000),
    })?;
    compare(["launch, on one stream", "alternating between two"], |two| {
        run(10_000, &|i| launch(if two && i % 2 == 1 { &other } else { &stream }, 1), 1)
    })?;
    compare(["kernel, 1,000 launched", "1,000 replayed"], |replayed| {
        if replayed { replay(&narrow_graph) } else { queued(1000) }
    })?;
    compare(["replayed kernel, one block", "4 blocks for each unit"], |is_wide| {
        replay(if is_wide { &wide_graph } else { &narrow_graph })
    })?;
    compare(["alloc, touch and drop 64 MiB", "freed to the driver"], |cold| {
        device.trim()?;
        let cycle = || {
            let mut memory = device.alloc::<u8>(64 << 20)?;
            let touch = device.load(work::touch_pages())?;
            stream
                .launch(&touch, Dims::cover(memory.len() / 4096), (&mut memory,))?
                .synchronize()?;
            if cold { memory.free() } else { Ok(()) }.map(|()| 1)
        };
        cycle()?;
        time(cycle)
    })?;
    [1 << 20, 1 << 24].into_iter().try_for_each(|len| compare_vectors(&stream, len))?;
    assert_eq!(counters.slice(..1)?.to_vec()?, [launched.get() as u64]);
    Ok(())
}
