//! The network.

use anyhow::Result;
use streamexecutor::{Device, DeviceArc};
use streamexecutor_ops::Ops as _;

use crate::ops::{Cache, LayerNorm, Linear, Ops, Weight};
use crate::tensor::Tensor;
use crate::{Checkpoint, Config};

/// GPT-2, whatever its matrices are stored as.
pub trait Network: Send + Sync {
    /// Adds tokens, from the position `start` on, to the layers' caches.
    fn feed(&self, ops: &Ops<'_>, tokens: &DeviceArc<u32>, start: usize) -> Result<()>;

    /// Adds one token to the caches, and gives the score of each token to follow it.
    fn logits(&self, ops: &Ops<'_>, token: &DeviceArc<u32>) -> Result<Tensor>;
}

/// GPT-2, with its matrices stored as `W`.
pub struct Model<W: Weight> {
    /// The tokens' embeddings, which also give the logits.
    words: Tensor<W>,
    places: Tensor<W>,
    layers: Vec<Layer<W>>,
    final_norm: LayerNorm,
}

struct Layer<W: Weight> {
    attention_norm: LayerNorm,
    qkv: Linear<W>,
    cache: Cache,
    attention_out: Linear<W>,
    mlp_norm: LayerNorm,
    mlp_in: Linear<W>,
    mlp_out: Linear<W>,
}

impl<W: Weight> Model<W> {
    pub fn load(device: &Device, config: &Config, checkpoint: &Checkpoint<'_>) -> Result<Self> {
        let (width, inner, heads) = (config.width, config.inner_width(), config.heads.get());
        let stream = device.create_stream()?;
        let vector =
            |name: String, len| Tensor::upload(device, &checkpoint.read(&name, &[len])?, [1, len]);
        let matrix = |name: &str, shape: [usize; 2]| {
            let values = checkpoint.read(&format!("{name}.weight"), &shape)?;
            Tensor::upload(device, &Vec::from_iter(values.into_iter().map(W::from_f32)), shape)
        };
        let norm = |name: &str| {
            anyhow::Ok(LayerNorm {
                scale: vector(format!("{name}.weight"), width)?,
                bias: vector(format!("{name}.bias"), width)?,
                epsilon: config.layer_norm_epsilon,
            })
        };
        let linear = |name: &str, inputs, outputs| {
            let stored = matrix(name, [inputs, outputs])?;
            let matrix = Tensor::empty(&stream, [outputs, inputs])?;
            stream.transpose(stored.matrix()?, matrix.matrix()?)?;
            anyhow::Ok(Linear { matrix, bias: vector(format!("{name}.bias"), outputs)? })
        };
        let layer = |n| {
            Ok(Layer {
                attention_norm: norm(&format!("h.{n}.ln_1"))?,
                qkv: linear(&format!("h.{n}.attn.c_attn"), width, 3 * width)?,
                cache: Cache::new(device, heads, width / heads, config.context)?,
                attention_out: linear(&format!("h.{n}.attn.c_proj"), width, width)?,
                mlp_norm: norm(&format!("h.{n}.ln_2"))?,
                mlp_in: linear(&format!("h.{n}.mlp.c_fc"), width, inner)?,
                mlp_out: linear(&format!("h.{n}.mlp.c_proj"), inner, width)?,
            })
        };
        let model = Self {
            words: matrix("wte", [config.vocabulary, width])?,
            places: matrix("wpe", [config.context, width])?,
            layers: (0..config.layers).map(layer).collect::<Result<_>>()?,
            final_norm: norm("ln_f")?,
        };
        stream.synchronize()?;
        Ok(model)
    }
}

impl<W: Weight> Network for Model<W> {
    fn feed(&self, ops: &Ops<'_>, tokens: &DeviceArc<u32>, start: usize) -> Result<()> {
        let Some((last, earlier)) = self.layers.split_last() else { return Ok(()) };
        let x = ops.embed(tokens, &self.words, &self.places)?;
        for layer in earlier {
            let qkv = layer.remember(ops, &x)?;
            layer.update(ops, &x, &ops.attend_many(&qkv, &layer.cache, start)?)?;
        }
        // The rest of the last layer leads only to logits, which nobody wants within a prompt.
        last.remember(ops, &x).map(drop)
    }

    fn logits(&self, ops: &Ops<'_>, token: &DeviceArc<u32>) -> Result<Tensor> {
        let x = ops.embed(token, &self.words, &self.places)?;
        for layer in &self.layers {
            let qkv = layer.remember(ops, &x)?;
            layer.update(ops, &x, &ops.attend_one(&qkv, &layer.cache)?)?;
        }
        ops.product(&ops.layer_norm(&x, &self.final_norm)?, &self.words)
    }
}

impl<W: Weight> Layer<W> {
    /// Gives the queries, keys and values of `x`, and adds the last two to the cache.
    fn remember(&self, ops: &Ops<'_>, x: &Tensor) -> Result<Tensor> {
        let qkv = ops.linear(&ops.layer_norm(x, &self.attention_norm)?, &self.qkv)?;
        ops.remember(&qkv, &self.cache).map(|()| qkv)
    }

    /// Adds the layer's output to `x`.
    fn update(&self, ops: &Ops<'_>, x: &Tensor, attended: &Tensor) -> Result<()> {
        ops.add_linear(x, attended, &self.attention_out)?;
        let inner = ops.gelu_linear(&ops.layer_norm(x, &self.mlp_norm)?, &self.mlp_in)?;
        ops.add_linear(x, &inner, &self.mlp_out)
    }
}
