//! Everything that runs on the device, but for what `streamexecutor_ops` has.

mod attention;
mod layers;

pub use attention::device::{CacheShape, attend, causal_softmax, remember};
pub use layers::device::{add_bias, embed, gelu_biased, layer_norm};
