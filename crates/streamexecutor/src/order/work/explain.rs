//! Puts a kernel's faults and printing into words.

use std::sync::OnceLock;

use crate::backend::ir::{self, Site, SiteId, SiteKind};
use crate::backend::{Compiled, FaultRecord, LOOP_CUT_SHORT};
use crate::codegen::Words;
use crate::error::KernelFault;
use crate::sync::catch_panic;

/// What the sites of a `#[kernel]` function mean.
pub struct Sites {
    compiled: Compiled,
    /// Without its body.
    kernel: OnceLock<ir::Kernel>,
}

impl Sites {
    pub fn of(compiled: &Compiled) -> Self {
        Self { compiled: Compiled::new(*compiled.definition()), kernel: OnceLock::new() }
    }

    fn kernel(&self) -> &ir::Kernel {
        self.kernel.get_or_init(|| {
            let ir::Kernel { sites, files, .. } = self.compiled.lowered();
            ir::Kernel { sites, files, ..ir::Kernel::default() }
        })
    }

    pub fn get(&self, site: usize) -> Option<&Site> {
        self.kernel().sites.get(site)
    }

    /// What a site says, given the numbers that the kernel has sent for it. Most say nothing.
    pub fn message(&self, site: usize, words: &[u64]) -> String {
        let (write, mut text) = (self.compiled.definition().message, String::new());
        // It may call a user's `Display`.
        if let Err(panic) = catch_panic(|| write(site, &mut Words(words), &mut text)) {
            text += &format!("<formatting panicked: {panic}>\n");
        }
        text
    }

    pub fn locate(&self, record: &FaultRecord) -> Option<KernelFault> {
        self.get(record.site as usize)?;
        let (file, line) = self.kernel().location(SiteId(record.site as usize));
        Some(KernelFault {
            kernel: self.compiled.name().into(),
            file: file.into(),
            line,
            block: record.block.map(|at| at as usize),
            thread: record.thread.map(|at| at as usize),
        })
    }

    pub fn failed_check(&self, record: &FaultRecord) -> String {
        let &FaultRecord { site, index, len, .. } = record;
        if site == LOOP_CUT_SHORT {
            return "the driver cut a loop short, as llvmpipe does after 65,535 turns in all; give \
                    each thread less to do, or use another device"
                .into();
        }
        let (Some(Site { kind, text, .. }), Some(place)) =
            (self.get(site as usize), self.locate(record))
        else {
            return format!("unknown check {site} failed");
        };
        let what = match kind {
            SiteKind::Index => {
                format!("index {index} is out of bounds for `{text}` of length {len}")
            }
            SiteKind::Range => format!("range bound {index} is past {len} when slicing `{text}`"),
            SiteKind::DivideByZero => format!("division by zero in `{text}`"),
            SiteKind::DivideOverflow => format!("division overflows in `{text}`"),
            SiteKind::Panic => format!("reached {text}"),
            _ => format!("assertion failed: {text}"),
        };
        let message = self.message(site as usize, &record.words);
        let colon = if message.is_empty() { "" } else { ": " };
        let KernelFault { file, line, block: [x, y, z], thread: [i, j, k], .. } = place;
        format!(
            "{what}{colon}{message}, at {file}:{line}, in thread ({i}, {j}, {k}) of block ({x}, {y}, {z})"
        )
    }
}
