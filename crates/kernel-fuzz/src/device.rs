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
    let stream = device.create_stream()?;
    let [grid, block] = [inputs.grid, inputs.block].map(|[x, y, z]| (x, y, z));
    macro_rules! launch {
        ($($input:ident)*; $($output:ident)*) => {{
            $(let $input = device.upload(&inputs.$input)?;)*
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
