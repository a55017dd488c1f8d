//! Loaded kernels, and running their launches.

use std::ops::Range;
use std::sync::Arc;

use super::memory::Extent;
use crate::backend::cpu::MAX_SHARED_BYTES;
use crate::backend::ir::interpret::{Argument, Program, Stop};
use crate::backend::ir::{MAX_BLOCK_THREADS, SiteId, SiteKind};
use crate::backend::{
    self, Arg, Compiled, Fault, FaultRecord, ForeignBlock, ForeignCode, HostFunction, KernelLimits,
    MAX_ALIGN, downcast,
};
use crate::error::error;
use crate::sync::catch_panic;
use crate::{Resources, Result};

pub struct Kernel {
    code: Code,
    shared_bytes: usize,
}

#[derive(Clone)]
enum Code {
    Generated(Arc<Program>),
    /// It runs as it does on the host, and nothing is found in it.
    Foreign(HostFunction),
}

impl Kernel {
    pub fn generated(compiled: &Compiled) -> Result<Self> {
        let kernel = compiled.ir();
        for (number, site) in kernel.sites.iter().enumerate() {
            if site.kind == SiteKind::Unchecked {
                let (file, line) = kernel.location(SiteId(number));
                eprintln!(
                    "kernel `{}`: the debug device skips `{}` at {file}:{line}, which has an effect \
                     or is not in the kernel language",
                    kernel.name, site.text
                );
            }
        }
        let program = Program::new(kernel).map_err(|invalid| error!(Compile, "{invalid}"))?;
        Ok(Self { code: Code::Generated(Arc::new(program)), shared_bytes: compiled.shared_bytes() })
    }

    pub fn foreign(code: &ForeignCode) -> Result<Self> {
        let function = code.host.clone().ok_or_else(|| code.lacks("a host function"))?;
        Ok(Self { code: Code::Foreign(function), shared_bytes: 0 })
    }
}

impl backend::Kernel for Kernel {
    fn limits(&self) -> KernelLimits {
        KernelLimits::new(MAX_BLOCK_THREADS, MAX_SHARED_BYTES - self.shared_bytes)
    }

    fn resources(&self) -> Resources {
        Resources { static_shared_bytes: Some(self.shared_bytes), ..Resources::default() }
    }

    fn blocks_per_unit(&self, _block_threads: usize, _shared_bytes: usize) -> Result<usize> {
        Ok(1)
    }
}

/// A launch that borrows nothing.
pub struct Launch {
    code: Code,
    grid: [usize; 3],
    block: [usize; 3],
    shared_bytes: usize,
    args: Vec<OwnedArg>,
}

enum OwnedArg {
    Value(Vec<u8>),
    Slice { extent: Extent, len: usize, writable: bool },
    Shared { bytes: Range<usize>, len: usize },
}

impl Launch {
    pub fn new(
        &backend::Launch { kernel, grid, block, shared_bytes, args }: &backend::Launch<'_>,
    ) -> Self {
        let own = |arg: &Arg<'_>| match *arg {
            Arg::Value(bytes) => OwnedArg::Value(bytes.into()),
            Arg::Slice { region, len, writable } => {
                OwnedArg::Slice { extent: region.map_or(Extent::EMPTY, Extent::of), len, writable }
            }
            Arg::Shared { byte_offset, byte_len, len } => {
                OwnedArg::Shared { bytes: byte_offset..byte_offset + byte_len, len }
            }
        };
        let (code, args) =
            (downcast::<Kernel>(kernel).code.clone(), args.iter().map(own).collect());
        Self { code, grid, block, shared_bytes, args }
    }

    /// # Safety
    ///
    /// Its memory is valid, and nothing conflicts with it. Its arguments match its kernel.
    pub unsafe fn run(&self, tag: u32) -> Option<Fault> {
        let ended = catch_panic(|| match &self.code {
            // SAFETY: the caller's contract.
            Code::Generated(program) => unsafe { self.interpret(program) },
            Code::Foreign(function) => {
                self.call(function);
                Ok(())
            }
        });
        match ended {
            Ok(result) => {
                let Stop { record, finding } = *result.err()?;
                let record = FaultRecord { tag, ..record };
                Some(
                    finding
                        .map_or(Fault::Check(record), |message| Fault::Found { record, message }),
                )
            }
            Err(message) => Some(Fault::Other { tag, message: format!("it panicked: {message}") }),
        }
    }

    /// # Safety
    ///
    /// As for [`Launch::run`].
    unsafe fn interpret(&self, program: &Program) -> Result<(), Box<Stop>> {
        let arguments = self.args.iter().map(|arg| match *arg {
            OwnedArg::Value(ref bytes) => Argument::Value(bytes),
            // SAFETY: the caller's contract, and a writable slice overlaps no other argument.
            OwnedArg::Slice { ref extent, len, writable } => unsafe {
                match writable {
                    true => Argument::SliceMut(&mut *extent.bytes(), len, extent.written()),
                    false => Argument::Slice(&*extent.bytes(), len, extent.written()),
                }
            },
            OwnedArg::Shared { len, .. } => Argument::Shared(len),
        });
        program.run(self.grid, self.block, arguments.collect())
    }

    fn call(&self, function: &HostFunction) {
        let mut shared = vec![0u8; self.shared_bytes + MAX_ALIGN];
        let shared = shared.as_mut_ptr().map_addr(|address| address.next_multiple_of(MAX_ALIGN));
        let args = Vec::from_iter(self.args.iter().map(|arg| match arg {
            OwnedArg::Value(bytes) => std::ptr::from_ref(&bytes[..]).cast_mut(),
            OwnedArg::Slice { extent, writable, .. } => {
                if *writable {
                    extent.mark(true);
                }
                extent.bytes()
            }
            OwnedArg::Shared { bytes, .. } => {
                std::ptr::slice_from_raw_parts_mut(shared.wrapping_add(bytes.start), bytes.len())
            }
        }));
        let Self { grid, block, .. } = *self;
        for index in 0..grid.iter().product() {
            let block_idx = [index % grid[0], index / grid[0] % grid[1], index / grid[0] / grid[1]];
            function(&ForeignBlock { grid, block, block_idx, args: &args });
        }
    }
}
