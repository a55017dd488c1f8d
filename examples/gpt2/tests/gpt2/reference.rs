//! A tiny random GPT-2, and its logits in plain Rust: no cache, and `f64` throughout.

use std::collections::BTreeMap;
use std::fs;

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::json;
use tempfile::TempDir;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;

// No size is a multiple of a block's, and a head is wider than a block of `attend`.
/// Longer than the run of a prompt whose attention is worked out at once.
pub const CONTEXT: usize = 103;
pub const VOCABULARY: usize = 259;
const WIDTH: usize = 36;
const HEADS: usize = 2;
const INNER: usize = 50;
const LAYERS: usize = 2;
const EPSILON: f64 = 1e-3;

pub struct TinyModel(BTreeMap<String, (Vec<usize>, Vec<f32>)>);

impl TinyModel {
    pub fn random() -> Self {
        let mut shapes = vec![
            ("wte.weight".to_string(), vec![VOCABULARY, WIDTH]),
            ("wpe.weight".to_string(), vec![CONTEXT, WIDTH]),
        ];
        let mut add = |name: String, shape: &[usize]| {
            shapes.push((format!("{name}.weight"), shape.to_vec()));
            shapes.push((format!("{name}.bias"), vec![shape[shape.len() - 1]]));
        };
        add("ln_f".into(), &[WIDTH]);
        for n in 0..LAYERS {
            add(format!("h.{n}.ln_1"), &[WIDTH]);
            add(format!("h.{n}.attn.c_attn"), &[WIDTH, 3 * WIDTH]);
            add(format!("h.{n}.attn.c_proj"), &[WIDTH, WIDTH]);
            add(format!("h.{n}.ln_2"), &[WIDTH]);
            add(format!("h.{n}.mlp.c_fc"), &[WIDTH, INNER]);
            add(format!("h.{n}.mlp.c_proj"), &[INNER, WIDTH]);
        }
        let mut rng = fastrand::Rng::with_seed(2);
        let fill = |(name, shape): (String, Vec<usize>)| {
            let is_scale = name.contains("ln_") && name.ends_with("weight");
            let centre = if is_scale { 1.0 } else { 0.0 };
            let values = (0..shape.iter().product()).map(|_: usize| centre + rng.f32() - 0.5);
            let values = values.collect();
            (name, (shape, values))
        };
        Self(shapes.into_iter().map(fill).collect())
    }

    /// Changes every element of every matrix.
    pub fn map_matrices(mut self, change: fn(f32) -> f32) -> Self {
        let matrices = self.0.values_mut().filter(|(shape, _)| shape.len() == 2);
        matrices.flat_map(|(_, values)| values).for_each(|value| *value = change(*value));
        self
    }

    /// Writes the files that transformers would. Each byte is a token.
    pub fn save(&self) -> TempDir {
        let folder = TempDir::new().unwrap();
        let config = json!({
            "model_type": "gpt2", "vocab_size": VOCABULARY, "n_positions": CONTEXT,
            "n_embd": WIDTH, "n_head": HEADS, "n_inner": INNER, "n_layer": LAYERS,
            "layer_norm_epsilon": EPSILON,
        });
        let mut alphabet: Vec<char> = ByteLevel::alphabet().into_iter().collect();
        alphabet.sort();
        let bytes = ByteLevel::default().add_prefix_space(false);
        let vocab: BTreeMap<char, u32> = alphabet.into_iter().zip(0..).collect();
        let tokenizer = json!({
            "pre_tokenizer": bytes, "decoder": bytes,
            "model": { "type": "BPE", "vocab": vocab, "merges": [] },
        });
        let tensors = self.0.iter().map(|(name, (shape, values))| {
            let bytes = streamexecutor::bytemuck::cast_slice(values);
            let view = TensorView::new(Dtype::F32, shape.clone(), bytes).unwrap();
            (format!("transformer.{name}"), view)
        });
        let weights = safetensors::serialize(tensors, None).unwrap();
        fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
        fs::write(folder.path().join("tokenizer.json"), tokenizer.to_string()).unwrap();
        fs::write(folder.path().join("model.safetensors"), weights).unwrap();
        folder
    }

    /// The scores of the token after each of these.
    pub fn logits(&self, tokens: &[u32]) -> Vec<Vec<f64>> {
        let (words, places) = (self.rows("wte.weight"), self.rows("wpe.weight"));
        let mut states: Vec<_> =
            tokens.iter().zip(&places).map(|(&t, place)| sum(&words[t as usize], place)).collect();
        for n in 0..LAYERS {
            let name = |part: &str| format!("h.{n}.{part}");
            let project =
                |x: &Vec<f64>| self.linear(&name("attn.c_attn"), &self.norm(&name("ln_1"), x));
            let qkv: Vec<_> = states.iter().map(project).collect();
            for (position, x) in states.iter_mut().enumerate() {
                *x = sum(x, &self.linear(&name("attn.c_proj"), &attend(&qkv[..=position])));
                let inner = self.linear(&name("mlp.c_fc"), &self.norm(&name("ln_2"), x));
                let inner: Vec<_> = inner.into_iter().map(gelu).collect();
                *x = sum(x, &self.linear(&name("mlp.c_proj"), &inner));
            }
        }
        let last = states.iter().map(|x| self.norm("ln_f", x));
        last.map(|x| words.iter().map(|word| dot(word, &x)).collect()).collect()
    }

    fn rows(&self, name: &str) -> Vec<Vec<f64>> {
        let (shape, values) = &self.0[name];
        let rows = values.chunks(shape[shape.len() - 1]);
        rows.map(|row| row.iter().map(|&value| value.into()).collect()).collect()
    }

    fn linear(&self, name: &str, x: &[f64]) -> Vec<f64> {
        let (matrix, bias) =
            (self.rows(&format!("{name}.weight")), self.rows(&format!("{name}.bias")));
        let column = |c: usize| matrix.iter().zip(x).map(|(row, x)| row[c] * x).sum::<f64>();
        bias[0].iter().enumerate().map(|(c, bias)| column(c) + bias).collect()
    }

    fn norm(&self, name: &str, x: &[f64]) -> Vec<f64> {
        let (scale, bias) =
            (self.rows(&format!("{name}.weight")), self.rows(&format!("{name}.bias")));
        let mean = x.iter().sum::<f64>() / WIDTH as f64;
        let variance = x.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / WIDTH as f64;
        let deviation = (variance + EPSILON).sqrt();
        (0..WIDTH).map(|i| (x[i] - mean) / deviation * scale[0][i] + bias[0][i]).collect()
    }
}

/// The last position's attention to all of them.
fn attend(qkv: &[Vec<f64>]) -> Vec<f64> {
    const HEAD: usize = WIDTH / HEADS;
    let mut out = Vec::new();
    for start in (0..WIDTH).step_by(HEAD) {
        let query = &qkv[qkv.len() - 1][start..][..HEAD];
        let score = |row: &Vec<f64>| dot(query, &row[WIDTH + start..]) / (HEAD as f64).sqrt();
        let weights: Vec<_> = qkv.iter().map(|row| score(row).exp()).collect();
        for i in start..start + HEAD {
            let values: Vec<_> = qkv.iter().map(|row| row[2 * WIDTH + i]).collect();
            out.push(dot(&weights, &values) / weights.iter().sum::<f64>());
        }
    }
    out
}

fn gelu(x: f64) -> f64 {
    0.5 * x * (1.0 + (std::f64::consts::FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh())
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn sum(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

pub fn argmax(values: &[f64]) -> u32 {
    (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap() as u32
}
