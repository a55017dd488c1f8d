//! Passes in buffers what does not fit among a generated kernel's arguments, or in constant memory.

use std::sync::Arc;

use super::device::Context;
use super::memory::Memory;
use super::platform::Adapter;
use crate::backend::MAX_ALIGN;
use crate::backend::ir::c::{Footprint, Passed};
use crate::error::error;
use crate::{Dialect, Result};

/// A compiler keeps literals, and the tables of its own functions, in constant memory too.
const COMPILER_CONSTANT_BYTES: u64 = 4 << 10;

/// What a kernel takes in buffers. Most take nothing.
pub struct Overflow {
    /// All its tables.
    pub tables: Option<Memory>,
    /// The parameters, if each that is an array, a struct or a vector comes in a buffer.
    params: Option<Vec<Passed>>,
}

impl Overflow {
    pub fn of(context: &Arc<Context>, footprint: &Footprint) -> Result<Self> {
        let adapter = context.adapter;
        let tables = Vec::from_iter(footprint.tables.iter().map(|table| &*table.0));
        let tables = match fit_constant_memory(&tables, adapter) {
            true => None,
            false => Some(upload(context, &tables)?),
        };
        let (extra, limit) = (8 * usize::from(tables.is_some()), adapter.max_argument_bytes);
        if footprint.argument_bytes(Dialect::OpenCl) + extra <= limit {
            return Ok(Self { tables, params: None });
        }
        match footprint.argument_bytes_with_buffers() + extra {
            least if least <= limit => Ok(Self {
                tables,
                params: Some(footprint.params.iter().map(|param| param.1).collect()),
            }),
            least => Err(error!(
                Unsupported,
                "its arguments take at least {least} bytes, and {} allows {limit} \
                 (`CL_DEVICE_MAX_PARAMETER_SIZE`); pass fewer",
                adapter.info.name
            )),
        }
    }

    /// Whether the value of this parameter comes in a buffer.
    #[inline]
    pub fn has_value(&self, index: usize) -> bool {
        self.params.as_ref().is_some_and(|params| matches!(params[index], Passed::Aggregate { .. }))
    }

    /// The size of the arguments that each thread makes a copy of.
    pub fn copied_bytes(&self, footprint: &Footprint) -> usize {
        match self.params {
            Some(_) => 0,
            None => footprint.aggregates().map(|(_, byte_len)| byte_len).sum(),
        }
    }

    /// The form of a kernel's C that takes these buffers.
    pub fn adapt(&self, mut text: String) -> String {
        if self.tables.is_some() {
            // A driver would read all of the tables only to skip them, and quote them in its log.
            let (head, rest) = text.split_once("#ifndef SE_TABLE_BUFFER\n").expect("it has tables");
            let (_, tail) = rest.split_once("#endif\n").expect("they end");
            text = format!("#define SE_TABLE_BUFFER\n{head}{tail}");
        }
        if self.params.is_some() {
            text.insert_str(0, "#define SE_VALUE_BUFFERS\n");
        }
        text
    }
}

/// A driver may count each table as a `constant` argument, and may put them all in one buffer.
fn fit_constant_memory(tables: &[&[u8]], adapter: &Adapter) -> bool {
    let room = adapter.max_constant_bytes.saturating_sub(COMPILER_CONSTANT_BYTES);
    tables.len() <= adapter.max_constant_args
        && tables.iter().map(|table| table.len() as u64).sum::<u64>() <= room
}

fn upload(context: &Arc<Context>, tables: &[&[u8]]) -> Result<Memory> {
    let mut bytes = Vec::new();
    for table in tables {
        bytes.extend_from_slice(table);
        bytes.resize(bytes.len().next_multiple_of(MAX_ALIGN), 0);
    }
    Memory::holding(context, &bytes)
}
