//! What the output of `#[kernels]` calls. Not part of the stable interface.

mod abi;
mod definition;
mod host;
pub mod lanes;
mod message;

pub use abi::*;
pub use bytemuck::bytes_of;
pub use definition::{Definition, Described, instance, is_same_type, no_instance, table_bytes};
pub use host::*;
pub use message::{Text, Words, from_fields, variant, write};
pub use streamexecutor_ir::passes::Instance;
