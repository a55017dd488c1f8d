//! A launch that stands in for those to come, when a kernel is loaded.

use super::proof::Launch;
use crate::kernel::{Builtin, Expr, Kernel, Layout, Stmt, any_stmt};

/// Every integer argument. It is small enough to be multiplied by itself a few times.
const NUMBER: u8 = 64;
const BLOCKS: usize = 4;
const LEN: usize = 1 << 30;

/// It has long, aligned slices and a small grid, so all that fails for it is likely to fail for any.
pub struct Example {
    block: [usize; 3],
    arguments: Vec<Vec<u8>>,
}

impl Example {
    /// One that the kernel accepts.
    pub fn of(kernel: &Kernel) -> Self {
        let has = |axis| {
            any_stmt(
                &kernel.body,
                &|stmt| matches!(stmt, Stmt::Let(_, Expr::Builtin(Builtin::ThreadIdx | Builtin::GlobalIdx, own)) if *own == axis),
            )
        };
        let usual = [32, if has(1) { 4 } else { 1 }, if has(2) { 2 } else { 1 }];
        let block =
            [0, 1, 2].map(|axis| kernel.known_block(axis).map_or(usual[axis], |len| len as usize));
        Self {
            block,
            arguments: kernel
                .params
                .iter()
                .map(|mem| filled(&kernel.memories[mem.0].layout))
                .collect(),
        }
    }
}

fn filled(layout: &Layout) -> Vec<u8> {
    match layout {
        Layout::Scalar(_) => {
            let mut bytes = vec![0; layout.byte_size()];
            bytes[if cfg!(target_endian = "big") { layout.byte_size() - 1 } else { 0 }] = NUMBER;
            bytes
        }
        Layout::Array(element, len) => filled(element).repeat(len.known() as usize),
        Layout::Record(record) => record.fields.iter().flat_map(|field| filled(&field.1)).collect(),
        Layout::Slice(_) => Vec::new(),
    }
}

impl Launch for Example {
    fn grid(&self) -> [usize; 3] {
        [BLOCKS; 3]
    }

    fn block(&self) -> [usize; 3] {
        self.block
    }

    fn len_of(&self, _: usize) -> usize {
        LEN
    }

    fn bytes_of(&self, argument: usize) -> &[u8] {
        &self.arguments[argument]
    }

    fn address_of(&self, _: usize) -> usize {
        0
    }
}
