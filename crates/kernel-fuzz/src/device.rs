//! Runs a kernel on a device.

use streamexecutor::bytemuck::Pod;
use streamexecutor::{
    Device, DeviceMemory, DeviceSliceMut, Dims, Error, ErrorKind, Kernel, Result, SharedMemory,
};

use crate::Signature;
use crate::inputs::{GUARD, Inputs, Outputs};

pub struct Outcome {
    pub outputs: Outputs,
    pub fault: Option<Error>,
}

fn inside_guards<T: Pod>(memory: &mut DeviceMemory<T>) -> Result<DeviceSliceMut<'_, T>> {
    memory.slice_mut(GUARD..memory.len() - GUARD)
}

fn download<T: Pod>(mut memory: DeviceMemory<T>) -> Result<Vec<T>> {
    memory.clear_fault()?;
    memory.to_vec()
}

pub fn run(device: &Device, kernel: &Kernel<Signature>, inputs: &Inputs) -> Result<Outcome> {
    // These are dropped last, when the launch has ended and its memory is gone.
    #[cfg(unix)]
    let mut mappings = Vec::new();
    let stream = device.create_stream()?;
    let [grid, block] = [inputs.grid, inputs.block].map(|[x, y, z]| (x, y, z));
    macro_rules! upload {
        ($data:expr) => {
            match $data {
                #[cfg(unix)]
                data if device.info().isa.is_some() && !data.is_empty() => {
                    let at_end = inputs.n % 4 > 0;
                    // SAFETY: only the host has an instruction set, and see `mappings`.
                    let fenced = unsafe { crate::fenced::Fenced::upload(device, data, at_end) };
                    let (mapping, memory) = fenced?;
                    mappings.push(mapping);
                    memory
                }
                data => device.upload(data)?,
            }
        };
    }
    macro_rules! launch {
        ($($input:ident)*; $($output:ident)*) => {{
            $(let $input = upload!(&inputs.$input);)*
            $(let mut $output = device.upload(&inputs.outputs.$output)?;)*
            let dynamic = SharedMemory::new(inputs.threads());
            let arguments = (inputs.p, inputs.n, inputs.flag, $(&$input,)* $(inside_guards(&mut $output)?,)* dynamic);
            let fault = match stream.launch(kernel, Dims::grid(grid).block(block), arguments)?.synchronize() {
                Err(error) if error.kind() != ErrorKind::Fault => return Err(error),
                result => result.err(),
            };
            Ok(Outcome { outputs: Outputs { $($output: download($output)?),* }, fault })
        }};
    }
    launch!(bytes words reals records order; o8 o16 o32 hashes cells tally totals)
}
