//! Operations on tensors, which have a row for each token.

use anyhow::Result;
use streamexecutor::{Device, DeviceArc, Dims, FloatStorage, SharedMemory, Stream};
use streamexecutor_ops::{Element, Matrix, Ops as _};

use crate::kernels::{self, CacheShape};
use crate::tensor::Tensor;

/// The tokens whose attention is worked out at once. Fewer waste less on scores that are masked.
const QUERIES: usize = 96;

/// A type to store matrices in.
pub trait Weight: FloatStorage + Element<Sum = f32> {}

impl<W: FloatStorage + Element<Sum = f32>> Weight for W {}

pub struct Linear<W: Weight> {
    /// A row for each output. Decoding reads it from end to end, as fast as memory allows.
    pub matrix: Tensor<W>,
    pub bias: Tensor,
}

pub struct LayerNorm {
    pub scale: Tensor,
    pub bias: Tensor,
    pub epsilon: f32,
}

/// One layer's keys and values, for every position so far.
pub struct Cache {
    keys: Tensor,
    values: Tensor,
    shape: CacheShape,
}

impl Cache {
    pub fn new(device: &Device, heads: usize, width: usize, context: usize) -> Result<Self> {
        // Rows that are a power of two apart would compete for one set of a CPU's cache.
        let room = (context.div_ceil(16) | 1) * 16;
        let keys = Tensor::zeros(device, [heads * width, room])?;
        let values = Tensor::zeros(device, [heads * room, width])?;
        Ok(Self { keys, values, shape: CacheShape { heads, width, room } })
    }
}

/// Queues operations on a stream, which may be a recording.
pub struct Ops<'a> {
    pub stream: &'a Stream,
    /// The position of the first token. A graph reads it afresh in each replay.
    pub start: &'a DeviceArc<u32>,
}

impl Ops<'_> {
    fn device(&self) -> &Device {
        self.stream.device()
    }

    pub fn embed<W: Weight>(
        &self,
        tokens: &DeviceArc<u32>,
        words: &Tensor<W>,
        places: &Tensor<W>,
    ) -> Result<Tensor> {
        let [_, width] = words.shape();
        let out = Tensor::empty(self.stream, [tokens.len(), width])?;
        let args = (out.data(), tokens, self.start, words.data(), places.data(), width);
        let kernel = self.device().load(kernels::embed::<W>())?;
        self.stream.launch(&kernel, cover(&out), args)?;
        Ok(out)
    }

    /// `x * matrixᵀ`.
    pub fn product<W: Weight>(&self, x: &Tensor, matrix: &Tensor<W>) -> Result<Tensor> {
        let out = Tensor::empty(self.stream, [x.shape()[0], matrix.shape()[0]])?;
        self.stream.gemm(1.0, x.matrix()?, matrix.matrix()?.transposed(), 0.0, out.matrix()?)?;
        Ok(out)
    }

    pub fn linear<W: Weight>(&self, x: &Tensor, layer: &Linear<W>) -> Result<Tensor> {
        let out = self.product(x, &layer.matrix)?;
        self.add_bias(&out, &layer.bias).map(|()| out)
    }

    /// `sum += linear(x)`.
    pub fn add_linear<W: Weight>(&self, sum: &Tensor, x: &Tensor, layer: &Linear<W>) -> Result<()> {
        let matrix = layer.matrix.matrix()?.transposed();
        self.stream.gemm(1.0, x.matrix()?, matrix, 1.0, sum.matrix()?)?;
        self.add_bias(sum, &layer.bias)
    }

    /// `gelu(linear(x))`.
    pub fn gelu_linear<W: Weight>(&self, x: &Tensor, layer: &Linear<W>) -> Result<Tensor> {
        let out = self.product(x, &layer.matrix)?;
        let kernel = self.device().load(kernels::gelu_biased())?;
        self.stream.launch(&kernel, cover(&out), (out.data(), layer.bias.data()))?;
        Ok(out)
    }

    fn add_bias(&self, x: &Tensor, bias: &Tensor) -> Result<()> {
        let kernel = self.device().load(kernels::add_bias())?;
        self.stream.launch(&kernel, cover(x), (x.data(), bias.data()))?;
        Ok(())
    }

    pub fn layer_norm(&self, x: &Tensor, norm: &LayerNorm) -> Result<Tensor> {
        let (out, dims) = (Tensor::empty(self.stream, x.shape())?, Dims::grid(x.shape()[0]));
        let args = (out.data(), x.data(), norm.scale.data(), norm.bias.data(), norm.epsilon);
        self.stream.launch(&self.device().load(kernels::layer_norm())?, dims, args)?;
        Ok(out)
    }

    /// Adds the keys and values of `qkv`, whose rows are a query, a key and a value, to the cache.
    pub fn remember(&self, qkv: &Tensor, cache: &Cache) -> Result<()> {
        let (Cache { keys, values, shape }, [tokens, _]) = (cache, qkv.shape());
        let dims = Dims::cover((shape.width, tokens, shape.heads));
        let args = (keys.data(), values.data(), qkv.data(), self.start, tokens, *shape);
        self.stream.launch(&self.device().load(kernels::remember())?, dims, args)?;
        Ok(())
    }

    /// The attention of one token, at whatever position `start` holds when it runs.
    pub fn attend_one(&self, qkv: &Tensor, cache: &Cache) -> Result<Tensor> {
        let Cache { keys, values, shape } = cache;
        let out = Tensor::empty(self.stream, [1, shape.heads * shape.width])?;
        let weights = SharedMemory::new(shape.room);
        let args =
            (out.data(), qkv.data(), keys.data(), values.data(), self.start, *shape, weights);
        self.stream.launch(
            &self.device().load(kernels::attend())?,
            Dims::grid(shape.heads),
            args,
        )?;
        Ok(out)
    }

    /// The attention of tokens from the position `start` on, as products with a batch of heads.
    pub fn attend_many(&self, qkv: &Tensor, cache: &Cache, start: usize) -> Result<Tensor> {
        let CacheShape { heads, width, room } = cache.shape;
        let ([tokens, _], all) = (qkv.shape(), heads * width);
        let out = Tensor::empty(self.stream, [tokens, all])?;
        let softmax = self.device().load(kernels::causal_softmax())?;
        for first in (0..tokens).step_by(QUERIES) {
            let rows = QUERIES.min(tokens - first);
            let seen = start + first + rows;
            // The heads lie side by side in each row.
            let heads_of = |tensor: &Tensor| {
                let [_, stride] = tensor.shape();
                let memory = tensor.data().slice(first * stride..)?;
                Matrix::with_strides(memory, [heads, rows, width], [width, stride])
            };
            let keys = cache.keys.data();
            let keys = Matrix::with_strides(keys, [heads, width, seen], [width * room, room])?;
            let values = cache.values.data();
            let values = Matrix::with_strides(values, [heads, seen, width], [room * width, width])?;
            let memory = self.stream.alloc::<f32>(heads * rows * seen)?.into_arc();
            let scores = Matrix::batched(&memory, heads, rows, seen)?;
            self.stream
                .gemm(1.0 / (width as f32).sqrt(), heads_of(qkv)?, keys, 0.0, scores)?
                .launch(&softmax, Dims::grid((rows, heads)), (&memory, seen))?
                .gemm(1.0, scores, values, 0.0, heads_of(&out)?)?;
        }
        Ok(out)
    }
}

/// A thread for each element.
fn cover(tensor: &Tensor) -> Dims {
    let [rows, columns] = tensor.shape();
    Dims::cover((columns, rows))
}
