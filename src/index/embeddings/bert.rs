//! A BERT encoder with mean pooling: tokens in, one vector out. Every size is checked when it is loaded.

use std::num::NonZeroUsize;

use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use serde_json::Value;

use super::matrix::{Matrix, add, dot, gelu, softmax};
use crate::types::{Cancel, Result};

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
    bias: Vec<f32>,
}

struct Norm {
    weight: Vec<f32>,
    bias: Vec<f32>,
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
            tensor(&format!("{name}.weight"), &[height, width]).map(|values| Matrix { values, width })
        };
        let bias = |name: &str, length| tensor(&format!("{name}.bias"), &[length]);
        let linear = |name: String, outputs, inputs| -> Result<_, String> {
            Ok(Linear { weight: matrix(&name, outputs, inputs)?, bias: bias(&name, outputs)? })
        };
        let norm = |part: String| -> Result<_, String> {
            let weight = tensor(&format!("{part}.LayerNorm.weight"), &[hidden])?;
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
        let values = tokens.iter().flat_map(|token| self.words.row(*token)).copied().collect();
        let mut states = Matrix { values, width: self.words.width };
        states.rows_mut().for_each(|row| add(row, self.segments.row(0)));
        states = self.norm.of_sum(states, &self.positions);
        for layer in &self.layers {
            cancel.check()?;
            states = layer.apply(&states, self.head_width);
        }
        let mut pooled = vec![0.0; states.width];
        states.rows().for_each(|row| add(&mut pooled, row));
        let length = dot(&pooled, &pooled).sqrt();
        Ok(pooled.into_iter().map(|value| value / length).collect())
    }
}

impl Layer {
    fn apply(&self, states: &Matrix, head_width: usize) -> Matrix {
        let [queries, keys, values] = [&self.query, &self.key, &self.value].map(|linear| linear.apply(states));
        let mut heads = Matrix { values: vec![0.0; states.values.len()], width: states.width };
        for first in (0..states.width).step_by(head_width) {
            let mut attention = queries.columns(first, head_width).dots(&keys.columns(first, head_width));
            attention.rows_mut().for_each(|row| softmax(row, (head_width as f32).sqrt().recip()));
            let head = attention.dots(&values.columns(first, head_width).transposed());
            heads.rows_mut().zip(head.rows()).for_each(|(row, part)| add(&mut row[first..], part));
        }
        let attended = self.attention_norm.of_sum(self.merge.apply(&heads), states);
        let mut wide = self.widen.apply(&attended);
        wide.values.iter_mut().for_each(|value| *value = gelu(*value));
        self.output_norm.of_sum(self.narrow.apply(&wide), &attended)
    }
}

impl Linear {
    fn apply(&self, inputs: &Matrix) -> Matrix {
        let mut outputs = inputs.dots(&self.weight);
        outputs.rows_mut().for_each(|row| add(row, &self.bias));
        outputs
    }
}

impl Norm {
    fn of_sum(&self, mut sum: Matrix, more: &Matrix) -> Matrix {
        add(&mut sum.values, &more.values);
        for row in sum.rows_mut() {
            let mean = row.iter().sum::<f32>() / row.len() as f32;
            row.iter_mut().for_each(|value| *value -= mean);
            let deviation = (dot(row, row) / row.len() as f32 + self.epsilon).sqrt();
            row.iter_mut().zip(&self.weight).for_each(|(value, weight)| *value *= weight / deviation);
            add(row, &self.bias);
        }
        sum
    }
}

pub(super) fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect()
}
