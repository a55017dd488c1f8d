//! GPT-2 on `streamexecutor`: a small framework, written with the safe interface alone.

#![forbid(unsafe_code)]

mod checkpoint;
mod config;
mod decoder;
mod files;
mod hub;
mod kernels;
mod model;
mod ops;
mod tensor;
mod text;

pub use checkpoint::Checkpoint;
pub use config::Config;
pub use decoder::Decoder;
pub use files::ModelFiles;
pub use ops::Weight;
pub use text::{TextStream, Tokenizer};
