//! The program, as a user runs it.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use crate::reference::{CONTEXT, TinyModel, argmax};

fn run(model: &Path, args: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gpt2"));
    command.args(["--device", "host", "--model"]).arg(model).args(args).output().unwrap()
}

/// Standard output and standard error.
fn succeeds(model: &Path, args: &[&str]) -> (String, String) {
    let Output { status, stdout, stderr } = run(model, args);
    let stderr = String::from_utf8(stderr).unwrap();
    assert!(status.success(), "{stderr}");
    (String::from_utf8(stdout).unwrap(), stderr)
}

#[track_caller]
fn fails(model: &Path, prompt: &str, message: &str) {
    let Output { status, stdout, stderr } = run(model, &[prompt]);
    let stderr = String::from_utf8(stderr).unwrap();
    assert_eq!((status.code(), stdout.len(), stderr.lines().count()), (Some(1), 0, 1), "{stderr}");
    assert!(stderr.contains(message), "{stderr}");
}

fn edit(path: &Path, change: impl FnOnce(String) -> String) {
    fs::write(path, change(fs::read_to_string(path).unwrap())).unwrap();
}

#[test]
fn prints_the_greedy_continuation_and_stops_at_the_end_of_text() {
    let model = TinyModel::random();
    let folder = model.save();
    let tokenizer = crate::open(&folder).tokenizer().unwrap();
    let mut tokens = tokenizer.encode_prompt("né", CONTEXT).unwrap();
    let (mut text, mut expected, first) = (tokenizer.stream(), "né".to_string(), tokens.len());
    for _ in 0..6 {
        let next = argmax(model.logits(&tokens).last().unwrap());
        tokens.push(next);
        expected += &text.push(next).unwrap();
    }
    let (stdout, stderr) = succeeds(folder.path(), &["né", "--tokens", "6"]);
    assert_eq!(stdout, expected + &text.rest().unwrap() + "\n");
    assert!(stderr.starts_with("read a prompt of 3 tokens in "), "{stderr}");
    assert!(stderr.contains("\n6 tokens, ") && stderr.contains("tokens per second"), "{stderr}");

    let end = format!("{{\"eos_token_id\":{},", tokens[first]);
    edit(&folder.path().join("config.json"), |config| config.replacen('{', &end, 1));
    assert_eq!(succeeds(folder.path(), &["né"]).0, "né\n");
}

#[test]
fn a_character_is_held_back_until_its_last_byte() {
    let tokenizer = crate::open(&TinyModel::random().save()).tokenizer().unwrap();
    let tokens = tokenizer.encode_prompt("a🦀é", CONTEXT).unwrap();
    let mut text = tokenizer.stream();
    let pieces: Vec<_> = tokens[..6].iter().map(|&token| text.push(token).unwrap()).collect();
    assert_eq!(pieces, ["a", "", "", "", "🦀", ""]);
    assert_eq!(text.rest().unwrap(), "\u{fffd}");
    assert_eq!(text.push(tokens[6]).unwrap(), "é");
}

#[test]
fn a_full_context_ends_the_text_with_a_note() {
    let folder = TinyModel::random().save();
    let (_, stderr) = succeeds(folder.path(), &[&"x".repeat(CONTEXT - 1)]);
    assert!(
        stderr.contains("context of 103 tokens is full\n") && stderr.contains("\n2 tokens, "),
        "{stderr}"
    );
}

#[test]
fn an_empty_or_over_long_prompt_is_refused_before_the_weights_are_read() {
    let folder = TinyModel::random().save();
    fs::remove_file(folder.path().join("model.safetensors")).unwrap();
    fails(folder.path(), "", "the prompt is empty");
    fails(
        folder.path(),
        &"x".repeat(CONTEXT + 1),
        "has 104 tokens, but the model takes at most 103",
    );
}

#[test]
fn a_missing_or_truncated_model_is_named() {
    let folder = TinyModel::random().save();
    fails(&folder.path().join("absent"), "x", "there is no folder");
    let path = folder.path().join("model.safetensors");
    let whole = fs::read(&path).unwrap();
    for len in [0, 20, whole.len() - 1] {
        fs::write(&path, &whole[..len]).unwrap();
        fails(folder.path(), "x", "model.safetensors is truncated or damaged");
    }
    fs::remove_file(&path).unwrap();
    fails(folder.path(), "x", &format!("cannot read {}", path.display()));
}

#[test]
fn a_config_that_does_not_fit_is_refused() {
    for (from, to, message) in [
        ("\"gpt2\"", "\"bert\"", "model_type is \"bert\", but only \"gpt2\" is supported"),
        ("\"n_layer\":2", "\"n_layer\":3", "no tensor named h.2.ln_1.weight"),
        ("\"n_head\":2", "\"n_head\":5", "n_embd (36) is not a multiple of n_head (5)"),
        ("\"n_inner\":50", "\"n_inner\":null", "[36, 50], but config.json implies [36, 144]"),
    ] {
        let folder = TinyModel::random().save();
        edit(&folder.path().join("config.json"), |config| config.replace(from, to));
        fails(folder.path(), "x", message);
    }
}

#[test]
fn files_saved_by_a_windows_editor_give_the_same_text() {
    let folder = TinyModel::random().save();
    let (clean, _) = succeeds(folder.path(), &["x", "--tokens", "3"]);
    for file in ["config.json", "tokenizer.json"] {
        edit(&folder.path().join(file), |text| format!("\u{feff}{text}\r\n"));
    }
    assert_eq!(succeeds(folder.path(), &["x", "--tokens", "3"]).0, clean);
}
