//! The kernels and graphs, on every device.

use gpt2::{Decoder, Weight};
use streamexecutor::half::f16;
use streamexecutor::{Device, Platform};

use crate::reference::{CONTEXT, TinyModel, VOCABULARY, argmax};

/// The first device of each platform.
fn devices() -> Vec<Device> {
    let first =
        |platform: Platform| test_support::needed(platform.name(), Device::open(platform.name()));
    Platform::all().into_iter().filter_map(first).collect()
}

fn decoder<W: Weight>(device: &Device, model: &TinyModel) -> Decoder {
    let folder = model.save();
    let files = crate::open(&folder);
    let config = files.config().unwrap();
    files.with_checkpoint(|checkpoint| Decoder::new::<W>(device, &config, checkpoint)).unwrap()
}

/// Feeds random tokens up to `cut` and then up to `fed`, and checks the predictions up to `len`.
fn check<W: Weight>(devices: Vec<Device>, [cut, fed, len]: [usize; 3]) {
    let mut rng = fastrand::Rng::with_seed(1);
    let tokens: Vec<u32> = (0..len).map(|_| rng.u32(..VOCABULARY as u32)).collect();
    let expected = TinyModel::random().map_matrices(|w| W::from_f32(w).to_f32()).logits(&tokens);
    for device in devices {
        let mut decoder = decoder::<W>(&device, &TinyModel::random());
        decoder.feed(&tokens[..cut]).unwrap();
        decoder.feed(&tokens[cut..fed]).unwrap();
        for position in fed..len {
            let next = decoder.predict(tokens[position]).unwrap();
            let logits = decoder.logits().unwrap();
            assert_eq!(logits.len(), VOCABULARY);
            for (&got, want) in logits.iter().zip(&expected[position]) {
                let error = (f64::from(got) - want).abs();
                assert!(error < 1e-4, "{got} is not {want} at position {position} on {device:?}");
            }
            assert_eq!(next, argmax(&expected[position]), "position {position} on {device:?}");
        }
    }
}

#[test]
fn logits_equal_plain_rust_after_a_prompt() {
    check::<f32>(devices(), [3, 30, 34]);
}

#[test]
fn logits_equal_plain_rust_after_a_long_prompt_and_up_to_the_last_position() {
    check::<f32>(vec![Device::open("host").unwrap()], [1, CONTEXT - 3, CONTEXT]);
}

#[test]
fn f16_logits_equal_plain_rust_on_rounded_weights() {
    check::<f16>(devices(), [0, 2, 4]);
}

#[test]
fn a_tie_goes_to_the_first_token() {
    let model = TinyModel::random().map_matrices(|_| 0.0);
    for device in devices() {
        assert_eq!(decoder::<f32>(&device, &model).predict(7).unwrap(), 0, "on {device:?}");
    }
}

#[test]
fn weights_that_are_not_numbers_are_reported() {
    let model = TinyModel::random().map_matrices(|_| f32::NAN);
    let error = decoder::<f32>(&Device::open("host").unwrap(), &model).predict(7).unwrap_err();
    assert!(error.to_string().contains("not a number"), "{error}");
}

#[test]
fn an_unknown_token_and_one_past_the_context_are_refused() {
    let mut decoder = decoder::<f32>(&Device::open("host").unwrap(), &TinyModel::random());
    let error = decoder.feed(&[0, VOCABULARY as u32]).unwrap_err();
    assert_eq!(error.to_string(), "token 259 is not among the model's 259");
    let error = decoder.feed(&[0; CONTEXT + 1]).unwrap_err();
    assert_eq!(error.to_string(), "104 tokens do not fit in the 103 left of the model's context");
    decoder.feed(&[0; CONTEXT]).unwrap();
    let error = decoder.predict(0).unwrap_err();
    assert_eq!(error.to_string(), "the model's context of 103 tokens is full");
}
