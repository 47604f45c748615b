//! Makes a history fit for one model, whichever models wrote it. The result still grows only at its end.

use std::collections::HashMap;

use sha2::{Digest, Sha256};

use crate::types::{Effort, Image, Message, Native};

const NO_PICTURE: &str = "[A picture is left out here: this model does not take pictures.]";
const REFUSED_PICTURE: &str = "[A picture is left out here: the provider refused it.]";
const PICTURES_FOLLOW: &str = "The pictures from the tool results above:";

/// What a model has refused.
#[derive(Default)]
pub(super) struct Refused {
    pub all_pictures: bool,
    pub pictures: Vec<Image>,
    pub efforts: Vec<Effort>,
    pub natives: Vec<Native>,
    /// Tools of outside servers.
    pub tools: Vec<String>,
}

/// `messages` as the model called `spec` can take them.
pub(super) fn fitted(messages: &[Message], spec: &str, refused: &Refused, pictures_in_results: bool) -> Vec<Message> {
    let mut fitted = Vec::new();
    let mut waiting = Vec::new();
    let mut renamed = HashMap::new();
    for (index, mut message) in messages.iter().cloned().enumerate() {
        if let Message::User { text, images } | Message::Tool { text, images, .. } = &mut message {
            let note = if refused.all_pictures { NO_PICTURE } else { REFUSED_PICTURE };
            let left_out = images.extract_if(.., |image| refused.all_pictures || refused.pictures.contains(image));
            left_out.for_each(|_| text.extend(["\n", note]));
        }
        match &mut message {
            Message::User { .. } => {}
            Message::Assistant(reply) => {
                reply.native.take_if(|native| native.provider != spec || refused.natives.contains(native));
                for call in reply.calls.iter_mut().filter(|call| reply.model != spec && !is_portable(&call.id)) {
                    let portable = digest(&call.id)[..9].to_owned();
                    renamed.insert(std::mem::replace(&mut call.id, portable.clone()), portable);
                }
            }
            Message::Tool { call_id, images, .. } => {
                if let Some(portable) = renamed.get(call_id.as_str()) {
                    call_id.clone_from(portable);
                }
                if !pictures_in_results {
                    waiting.append(images);
                }
            }
        }
        fitted.push(message);
        // Nothing may come between the results of one reply.
        if !waiting.is_empty() && !matches!(messages.get(index + 1), Some(Message::Tool { .. })) {
            fitted.push(Message::User { text: PICTURES_FOLLOW.into(), images: std::mem::take(&mut waiting) });
        }
    }
    fitted
}

pub(super) fn natives(messages: &[Message]) -> impl Iterator<Item = &Native> {
    messages.iter().filter_map(|message| match message {
        Message::Assistant(reply) => reply.native.as_ref(),
        _ => None,
    })
}

pub(super) fn data_url(image: &Image) -> String {
    format!("data:{};base64,{}", image.media_type, image.base64)
}

/// 32 hexadecimal digits.
pub(super) fn digest(text: &str) -> String {
    format!("{:.32x}", Sha256::digest(text))
}

/// Anthropic takes only these characters, and Chat Completions only so many.
fn is_portable(id: &str) -> bool {
    (1..=40).contains(&id.len()) && id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
}
