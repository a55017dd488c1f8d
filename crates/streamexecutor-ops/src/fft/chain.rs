//! Queues a chain of steps, with the output and at most two scratch buffers between them.

use streamexecutor::{DeviceSlice, DeviceSliceMut, Float, Result, Stream};

use super::plan::{Step, Work};

/// Queues one step. Without a source, it works in place.
pub type Queue<W, T> =
    fn(&Stream, Work<W>, Option<DeviceSlice<'_, T>>, DeviceSliceMut<'_, T>) -> Result<()>;

/// Buffers are numbered: the output, and then the scratch.
const OUTPUT: usize = 0;

pub fn queue<W, T: Float>(
    stream: &Stream,
    steps: Vec<Step<W>>,
    x: DeviceSlice<'_, T>,
    mut y: DeviceSliceMut<'_, T>,
    queue: Queue<W, T>,
) -> Result<()> {
    if steps.is_empty() {
        return stream.copy(x, y).map(drop);
    }
    let targets = targets(&steps, y.len());
    let scratch = |buffer| {
        let users = steps.iter().zip(&targets).filter(|(_, target)| **target == buffer);
        users.map(|(step, _)| step.len).max().map(|len| stream.alloc::<T>(len)).transpose()
    };
    let (mut first, mut second) = (scratch(1)?, scratch(2)?);
    let mut buffers = vec![y.slice_mut(..)?];
    for memory in [&mut first, &mut second].into_iter().flatten() {
        buffers.push(memory.slice_mut(..)?);
    }

    let mut last = None;
    for (step, target) in steps.into_iter().zip(targets) {
        let (from, to) = match last {
            None => (Some(x), &mut buffers[target]),
            Some((source, _)) if source == target => (None, &mut buffers[target]),
            Some((source, len)) => {
                let [from, to] = buffers.get_disjoint_mut([source, target]).expect("they differ");
                (Some(from.slice(..len)?), to)
            }
        };
        queue(stream, step.work, from, to.slice_mut(..step.len)?)?;
        last = Some((target, step.len));
    }
    Ok(())
}

/// The buffer that each step writes: from the end back, the first that is free and large enough.
fn targets<W>(steps: &[Step<W>], output_len: usize) -> Vec<usize> {
    let mut targets = vec![OUTPUT; steps.len()];
    for next in (1..steps.len()).rev() {
        targets[next - 1] = match targets[next] {
            same if steps[next].in_place => same,
            1 | 2 if steps[next - 1].len <= output_len => OUTPUT,
            1 => 2,
            _ => 1,
        };
    }
    targets
}
