//! A BERT encoder with mean pooling: tokens in, one vector out. Every size is checked when it is loaded.

use std::num::NonZeroUsize;

use ndarray::{Array1, Array2, ArrayViewMut1, Axis, s};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use serde_json::Value;

use crate::types::{Cancel, Result};

type Matrix = Array2<f32>;

#[derive(Deserialize)]
pub(super) struct Shape {
    pub hidden_size: NonZeroUsize,
    pub vocab_size: NonZeroUsize,
    pub max_position_embeddings: NonZeroUsize,
    intermediate_size: NonZeroUsize,
    num_attention_heads: NonZeroUsize,
    num_hidden_layers: NonZeroUsize,
    type_vocab_size: NonZeroUsize,
    layer_norm_eps: f32,
}

impl Shape {
    /// From `config.json`.
    pub fn read(config: &Value) -> Result<Self, String> {
        let needs = [
            ("/model_type", "bert"),
            ("/architectures/0", "BertModel"),
            ("/hidden_act", "gelu"),
            ("/position_embedding_type", "absolute"),
        ];
        for (place, needed) in needs {
            if let Some(found) = config.pointer(place).filter(|found| *found != needed) {
                return Err(format!("its architecture is not supported: config.json has {found}, not \"{needed}\""));
            }
        }
        let shape = Self::deserialize(config).map_err(|error| format!("config.json is damaged: {error}"))?;
        if shape.hidden_size.get() % shape.num_attention_heads != 0 || shape.max_position_embeddings.get() < 2 {
            return Err("config.json is damaged: its sizes do not fit each other".into());
        }
        Ok(shape)
    }
}

pub(super) struct Bert {
    words: Matrix,
    positions: Matrix,
    segments: Matrix,
    norm: Norm,
    layers: Vec<Layer>,
    head_width: usize,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    merge: Linear,
    attention_norm: Norm,
    widen: Linear,
    narrow: Linear,
    output_norm: Norm,
}

struct Linear {
    weight: Matrix,
    bias: Array1<f32>,
}

struct Norm {
    weight: Array1<f32>,
    bias: Array1<f32>,
    epsilon: f32,
}

impl Bert {
    /// `weights` is the content of `model.safetensors`.
    pub fn load(shape: &Shape, weights: &[u8]) -> Result<Self, String> {
        let file =
            SafeTensors::deserialize(weights).map_err(|error| format!("model.safetensors is damaged: {error}"))?;
        let tensor = |name: &str, sizes: &[usize]| {
            let found = file.tensor(name).map_err(|_| format!("model.safetensors lacks {name}"))?;
            if found.dtype() != Dtype::F32 || found.shape() != sizes {
                let (kind, has) = (found.dtype(), found.shape());
                return Err(format!("{name} in model.safetensors is {kind:?} {has:?}, not F32 {sizes:?}"));
            }
            Ok(floats(found.data()))
        };
        let (hidden, inner) = (shape.hidden_size.get(), shape.intermediate_size.get());
        let matrix = |name: &str, height, width| {
            let values = tensor(&format!("{name}.weight"), &[height, width])?;
            Matrix::from_shape_vec((height, width), values).map_err(|error| format!("{name} is damaged: {error}"))
        };
        let bias = |name: &str, length| tensor(&format!("{name}.bias"), &[length]).map(Array1::from);
        let linear = |name: String, outputs, inputs| -> Result<_, String> {
            Ok(Linear { weight: matrix(&name, outputs, inputs)?, bias: bias(&name, outputs)? })
        };
        let norm = |part: String| -> Result<_, String> {
            let weight = tensor(&format!("{part}.LayerNorm.weight"), &[hidden])?.into();
            Ok(Norm { weight, bias: bias(&format!("{part}.LayerNorm"), hidden)?, epsilon: shape.layer_norm_eps })
        };
        let layer = |number| {
            let part = |name| format!("encoder.layer.{number}.{name}");
            Ok(Layer {
                query: linear(part("attention.self.query"), hidden, hidden)?,
                key: linear(part("attention.self.key"), hidden, hidden)?,
                value: linear(part("attention.self.value"), hidden, hidden)?,
                merge: linear(part("attention.output.dense"), hidden, hidden)?,
                attention_norm: norm(part("attention.output"))?,
                widen: linear(part("intermediate.dense"), inner, hidden)?,
                narrow: linear(part("output.dense"), hidden, inner)?,
                output_norm: norm(part("output"))?,
            })
        };
        Ok(Self {
            words: matrix("embeddings.word_embeddings", shape.vocab_size.get(), hidden)?,
            positions: matrix("embeddings.position_embeddings", shape.max_position_embeddings.get(), hidden)?,
            segments: matrix("embeddings.token_type_embeddings", shape.type_vocab_size.get(), hidden)?,
            norm: norm("embeddings".into())?,
            layers: (0..shape.num_hidden_layers.get()).map(layer).collect::<Result<_, String>>()?,
            head_width: hidden / shape.num_attention_heads,
        })
    }

    /// A vector of length 1. There must be a position for each token, and a row for each token's number.
    pub fn encode(&self, tokens: &[usize], cancel: &Cancel) -> Result<Vec<f32>> {
        let placed = self.words.select(Axis(0), tokens) + self.positions.slice(s![..tokens.len(), ..]);
        let mut states = self.norm.apply(placed + self.segments.row(0));
        for layer in &self.layers {
            cancel.check()?;
            states = layer.apply(&states, self.head_width);
        }
        let pooled = states.sum_axis(Axis(0));
        Ok((&pooled / pooled.dot(&pooled).sqrt()).to_vec())
    }
}

impl Layer {
    fn apply(&self, states: &Matrix, head_width: usize) -> Matrix {
        let [queries, keys, values] = [&self.query, &self.key, &self.value].map(|linear| linear.apply(states));
        let mut heads = Matrix::zeros(states.raw_dim());
        for first in (0..states.ncols()).step_by(head_width) {
            let head = s![.., first..first + head_width];
            let mut attention = queries.slice(head).dot(&keys.slice(head).t()) / (head_width as f32).sqrt();
            attention.rows_mut().into_iter().for_each(softmax);
            heads.slice_mut(head).assign(&attention.dot(&values.slice(head)));
        }
        let attended = self.attention_norm.apply(self.merge.apply(&heads) + states);
        let wide = self.widen.apply(&attended).mapv_into(gelu);
        self.output_norm.apply(self.narrow.apply(&wide) + attended)
    }
}

impl Linear {
    fn apply(&self, inputs: &Matrix) -> Matrix {
        inputs.dot(&self.weight.t()) + &self.bias
    }
}

impl Norm {
    fn apply(&self, mut states: Matrix) -> Matrix {
        for mut row in states.rows_mut() {
            row -= row.sum() / row.len() as f32;
            row /= (row.dot(&row) / row.len() as f32 + self.epsilon).sqrt();
        }
        states * &self.weight + &self.bias
    }
}

fn softmax(mut row: ArrayViewMut1<'_, f32>) {
    let most = row.iter().copied().fold(f32::MIN, f32::max);
    row.mapv_inplace(|value| (value - most).exp());
    row /= row.sum();
}

fn gelu(value: f32) -> f32 {
    0.5 * value * (1.0 + libm::erff(value * std::f32::consts::FRAC_1_SQRT_2))
}

pub(super) fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

pub(super) fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect()
}
