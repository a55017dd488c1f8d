//! Greedy decoding: a prompt as matrices, and then one graph replay per token.

use anyhow::{Result, bail, ensure};
use streamexecutor::{Device, DeviceArc, Graph, Stream};
use streamexecutor_ops::Ops as _;

use crate::model::{Model, Network};
use crate::ops::{Ops, Weight};
use crate::tensor::Tensor;
use crate::{Checkpoint, Config};

/// A model on a device, part of the way through a text.
pub struct Decoder {
    stream: Stream,
    network: Box<dyn Network>,
    predict: Graph,
    /// A position and the token there, which is how they reach the graph.
    cursor: DeviceArc<u32>,
    logits: Tensor,
    likeliest: DeviceArc<u32>,
    position: usize,
    config: Config,
}

impl Decoder {
    /// Uploads the model, with its matrices stored as `W`, and records its graph.
    pub fn new<W: Weight>(
        device: &Device,
        config: &Config,
        checkpoint: &Checkpoint<'_>,
    ) -> Result<Self> {
        let network = Box::new(Model::<W>::load(device, config, checkpoint)?);
        let (cursor, likeliest) = (device.zeros(2)?.into_arc(), device.zeros(1)?.into_arc());

        let recording = Graph::record(device)?;
        let ops = Ops { stream: &recording, start: &cursor };
        let logits = network.logits(&ops, &cursor.slice(1..)?)?;
        recording.argmax(logits.data(), &likeliest)?;
        let predict = recording.finish()?;

        let (stream, config) = (device.create_stream()?, config.clone());
        Ok(Self { stream, network, predict, cursor, logits, likeliest, position: 0, config })
    }

    /// How many more tokens fit in the model's context.
    pub fn room(&self) -> usize {
        self.config.context - self.position
    }

    /// Appends tokens to the text, all at once.
    pub fn feed(&mut self, tokens: &[u32]) -> Result<()> {
        if tokens.is_empty() {
            return Ok(());
        }
        let start = self.advance(tokens)?;
        let tokens = self.stream.device().upload(tokens)?.into_arc();
        self.network.feed(&Ops { stream: &self.stream, start: &self.cursor }, &tokens, start)
    }

    /// Appends a token to the text, and returns the likeliest one to follow.
    pub fn predict(&mut self, token: u32) -> Result<u32> {
        self.advance(&[token])?;
        self.stream.replay(&self.predict)?;
        let next = self.likeliest.to_vec()?[0];
        // A NaN counts as the greatest.
        let score = self.logits.data().slice(next as usize..=next as usize)?.to_vec()?[0];
        ensure!(!score.is_nan(), "the model's output is not a number: its weights are damaged");
        Ok(next)
    }

    /// The score of every token in the last prediction.
    pub fn logits(&self) -> Result<Vec<f32>> {
        Ok(self.logits.data().to_vec()?)
    }

    /// Points the cursor at the first of some tokens, and returns its position.
    fn advance(&mut self, tokens: &[u32]) -> Result<usize> {
        let (Config { vocabulary, context, .. }, start) = (&self.config, self.position);
        let (len, room) = (tokens.len(), self.room());
        ensure!(room > 0, "the model's context of {context} tokens is full");
        ensure!(len <= room, "{len} tokens do not fit in the {room} left of the model's context");
        if let Some(token) = tokens.iter().find(|&&token| token as usize >= *vocabulary) {
            bail!("token {token} is not among the model's {vocabulary}");
        }
        // The runtime makes this copy wait for the work that still reads the cursor.
        self.cursor.copy_from_slice(&[start as u32, tokens[0]])?;
        self.position += len;
        Ok(start)
    }
}
